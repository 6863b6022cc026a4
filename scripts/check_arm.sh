#!/usr/bin/env bash
# Cross-builds the core for aarch64 and checks it under emulation: its tests pass, it detects what this machine's
# build detects, and its hot loops are NEON.
#
#     scripts/check_arm.sh [FOLDER]
#
# FOLDER keeps the toolchain and the build for the next run. This needs x86-64 Linux, micromamba, a `python` that
# imports this checkout's quickspot, and Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../target/arm}")
cd "$(dirname "$0")/.."

target=aarch64-unknown-linux-gnu
create=(micromamba create --quiet --yes --channel conda-forge --prefix)
# The compiler and the standard library must be of one version.
[ -d "$folder/rust" ] || "${create[@]}" "$folder/rust" rust=1.94 "rust-std-$target=1.94"
[ -d "$folder/python" ] || "${create[@]}" "$folder/python" --platform linux-aarch64 --no-pyc python=3.11
[ -d "$folder/packages" ] || python -m pip install --quiet --no-compile --target "$folder/packages" \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --python-version 3.11 --only-binary :all: \
    av lazy-loader msgspec numpy opencv-python-headless pillow pyyaml safetensors

export PATH="$folder/rust/bin:$PATH" CARGO_TARGET_DIR="$folder/target" CARGO_BUILD_TARGET=$target
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
# The Raspberry Pi 4's processor, which has nothing beyond ARMv8.0.
export QEMU_CPU=cortex-a72 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
PYO3_BUILD_EXTENSION_MODULE=1 cargo build --quiet --release --locked --package quickspot-bindings
cargo test --quiet --locked --package quickspot-core

core=$folder/target/$target/release/lib_core.so
rm -rf "$folder/packages/quickspot"
cp -r python/quickspot "$folder/packages/"
cp "$core" "$folder/packages/quickspot/_core.abi3.so"
python scripts/same_detections.py record "$folder/x86-64.npz"
PYTHONPATH=$folder/packages qemu-aarch64 "$folder/python/bin/python3.11" \
    scripts/same_detections.py compare "$folder/x86-64.npz"
python scripts/check_neon.py "$core"
