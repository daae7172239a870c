from dataclasses import replace

import cv2
import numpy as np
import pytest

from core.faces import gabor
from core.faces.alignment import SIDE, TEMPLATE, align, to_template
from core.faces.gabor import PLAIN, TUNED, Gabor
from core.faces.haar import Haar
from core.faces.methods import unit
from core.faces.photos import read_photo
from core.faces.picture import Still
from core.faces.shots import central_face


@pytest.fixture(scope="module")
def faces(people, sface):
    photos = [read_photo(person.photos[0]) for person in people[:12]]
    return [align(pixels, central_face(Still(pixels), sface).landmarks) for pixels in photos]


@pytest.mark.parametrize("omega", [np.pi / 2, np.pi / 4])
def test_a_wavelet_has_unit_norm_and_no_mean(omega):
    wavelet = gabor.wavelet(omega, 0.7, radius=40)
    assert np.linalg.norm(wavelet) == pytest.approx(1, abs=0.02)
    assert abs(wavelet.sum()) < 1e-3


def test_local_patterns_follow_the_papers_formula():
    assert gabor.local_patterns(np.array([9, 1, 5, 5, 2, 7])).tolist() == [0b0101, 0b1010]


def test_one_filter_gives_the_sum_of_the_banks_responses(faces):
    describer = Gabor(PLAIN)
    face = describer.cut(faces[0])
    total = sum(cv2.filter2D(face, cv2.CV_32F, kernel) for kernel in gabor.bank(PLAIN.frequencies))
    assert np.corrcoef(total.ravel(), describer.merge(face).ravel())[0, 1] > 0.999


def test_only_the_tuned_recipe_ignores_mirroring(faces):
    def likeness(describer):
        return unit(describer(faces[0])) @ unit(describer(faces[0][:, ::-1]))

    assert likeness(Gabor()) > 0.999
    assert likeness(Gabor(PLAIN)) < 0.9


def test_dim_light_changes_little(faces):
    assert unit(Gabor()(faces[0])) @ unit(Gabor()(faces[0] // 3 + 20)) > 0.98


def test_the_descriptor_joins_its_two_parts(faces):
    parts = [Gabor(replace(TUNED, **{left_out: False}))(faces[0]) for left_out in ("gradients", "patterns")]
    assert np.array_equal(np.concatenate(parts), Gabor()(faces[0]))
    assert sum(map(len, parts)) < 2000


@pytest.mark.parametrize("recipe", [TUNED, PLAIN])
@pytest.mark.parametrize("shade", [0, 128])
def test_a_blank_picture_gives_finite_numbers(recipe, shade):
    blank = np.full((SIDE, SIDE, 3), shade, np.uint8)
    assert np.isfinite(Gabor(recipe)(align(blank, Haar().refine(blank, TEMPLATE)))).all()


@pytest.mark.parametrize("degrees", [-12, 12])
def test_refining_finds_the_tilt_of_a_head(faces, degrees):
    haar, turn = Haar(), cv2.getRotationMatrix2D((56, 62), degrees, 1)
    tilts = []
    for face in faces:
        tilted = cv2.warpAffine(face, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        transform = to_template(haar.refine(tilted, TEMPLATE))
        tilts.append(np.degrees(np.arctan2(transform[1, 0], transform[0, 0])))
    assert np.median(tilts) == pytest.approx(degrees, abs=3)


def test_refining_moves_towards_the_eyes(faces):
    haar = Haar()
    high, low = (
        [haar.refine(face, TEMPLATE + np.array([0, down]))[:2, 1].mean() for face in faces] for down in (-4, 4)
    )
    assert np.median(np.subtract(low, high)) < 6
