#!/usr/bin/env bash
# Installs a wheel, an sdist or a git URL into a clean environment, and runs it with OpenCV 5 and 4.
set -euo pipefail

folder=$(mktemp -d)
trap 'cd /; rm -rf "$folder"' EXIT
python -m venv "$folder/venv"
programs=$folder/venv/bin
[ -d "$programs" ] || programs=$folder/venv/Scripts
"$programs/python" -m pip install --quiet --no-compile "$1"

cd "$folder"
for major in 5 4; do
    "$programs/python" -m pip install --quiet --no-compile "opencv-python==$major.*"
    "$programs/python" -c "import cv2; print('OpenCV', cv2.__version__)"
    "$programs/quickspot" demo -o "demo$major"
    person=("$programs/quickspot" detect person "demo$major/street.mp4" --frames ::20 --min-confidence 0)
    "${person[@]}" -o best.csv
    QUICKSPOT_SIMD=baseline "${person[@]}" -o baseline.csv
    [ "$(wc -l <best.csv)" -gt 1 ]
    cmp best.csv baseline.csv
done
