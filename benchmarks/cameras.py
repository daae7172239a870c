"""Cores per camera: the product beside the tuned OpenCV loop and decoding alone, in one run."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import contenders
from checkpoint.terminal import note, print_table, tracker
from core.faces.methods import load_method
from core.settings import Faces
from lab.scenes.film import film
from lab.scenes.script import Staging, Tally, write_script
from matcher.roster import read_roster

LISTED = 200
SCENES = {
    "idle": Staging(rate=0, seconds=20),
    "busy": Staging(rate=1, seconds=40, listed_share=0.5, crossing_share=0.1),
    "rush": Staging(rate=16, seconds=20, listed_share=0.25, crossing_share=0.1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=Path, help="a folder of photos for each person, such as LFW")
    parser.add_argument("--scene", choices=SCENES, action="append", help="only this scene")
    parser.add_argument("--keep", type=Path, help="a folder in which composed scenes are kept for the next run")
    parser.add_argument("--loop-python", type=Path, default=sys.executable, help="a Python with another OpenCV")
    arguments = parser.parse_args()

    rows = []
    with TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in arguments.scene or SCENES:
            if not (video := folder / f"{name}.mp4").with_suffix(".json").exists():
                script = write_script(read_roster(arguments.people.resolve()), LISTED, SCENES[name])
                film(script, video, load_method(Faces()), tracker(f"Composing {name}"))
            note(f"Measuring {name}")
            ours = contenders.product(video)
            loop, opencv = contenders.opencv_loop(video, arguments.loop_python)
            cores = (f"{each:.3f}" for each in (ours.cores, loop.cores, contenders.decoding_alone(video)))
            found = (
                _found(ours.tally),
                ours.tally.false_flags,
                _found(contenders.product_with_hindsight(video)),
                _found(loop.tally),
            )
            rows.append((name, *cores, f"{loop.cores / ours.cores:.1f}×", *found))
    print(f"Cores per camera, and listed people found. The loop ran on OpenCV {opencv}.")
    header = "scene", "Checkpoint", "loop", "decoding", "loop ÷ ours", "found", "false flags", "found*", "loop found*"
    print_table(header, rows)
    print("* At the lowest threshold that gives no false flag in the scene, which only hindsight can choose.")


def _found(tally: Tally) -> str:
    return f"{tally.found / tally.listed:.1%} of {tally.listed}" if tally.listed else "nobody passed"


if __name__ == "__main__":
    main()
