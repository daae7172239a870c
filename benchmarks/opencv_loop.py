"""The rival: OpenCV's own YuNet and SFace in a loop, tuned to 5 looks a second and a 640 px search.

It imports only OpenCV and NumPy, so that it can run in an environment of its own. It reads a job as JSON on
stdin and prints its CPU seconds with every look's best match.
"""

import json
import sys
import time
from typing import Any

import cv2
import numpy as np

LOOKS_PER_SECOND = 5
SEARCH_PX = 640


def main() -> None:
    job = json.load(sys.stdin)
    cv2.setNumThreads(1)  # more threads finish sooner but use more CPU
    detector = cv2.FaceDetectorYN.create(job["yunet"], "", (320, 320), 0.7)
    aligner, network = cv2.FaceRecognizerSF.create(job["sface"], ""), cv2.dnn.readNetFromONNX(job["sface"])

    def faces(image: Any) -> Any:
        scale = min(1, SEARCH_PX / image.shape[1])
        small = cv2.resize(image, None, fx=scale, fy=scale)
        detector.setInputSize(small.shape[1::-1])
        found = detector.detect(small)[1]
        return [] if found is None else found / scale

    def describe(image: Any, face: Any) -> Any:
        # What FaceRecognizerSF.feature does, but naming the input, without which OpenCV 5 refuses this file.
        network.setInput(cv2.dnn.blobFromImage(aligner.alignCrop(image, face), swapRB=True), "data")
        vector = network.forward().ravel()
        return vector / np.linalg.norm(vector)

    names, vectors = [], []
    for name, path in job["watchlist"].items():
        photo: Any = cv2.imread(path)
        middle = np.array(photo.shape[1::-1]) / 2
        if len(found := faces(photo)):
            names.append(name)
            vectors.append(describe(photo, min(found, key=lambda f: np.linalg.norm(f[:2] + f[2:4] / 2 - middle))))
    watchlist = np.array(vectors)

    video = cv2.VideoCapture(job["video"], cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    fps = video.get(cv2.CAP_PROP_FPS)
    comparisons, number, began, began_at = [], 0, time.process_time(), time.monotonic()
    while video.grab():  # frames that are not looked at are never converted to colour
        if number % round(fps / LOOKS_PER_SECOND) == 0:
            frame = video.retrieve()[1]
            for face in faces(frame):
                scores = watchlist @ describe(frame, face)
                centre = (face[:2] + face[2:4] / 2).tolist()
                comparisons.append((names[scores.argmax()], float(scores.max()), number / fps, centre))
        number += 1
        time.sleep(max(0, began_at + number / fps - time.monotonic()))  # as a camera would make it wait
    json.dump({"cpu_s": time.process_time() - began, "comparisons": comparisons, "opencv": cv2.__version__}, sys.stdout)


if __name__ == "__main__":
    main()
