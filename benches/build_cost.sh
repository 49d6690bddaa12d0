#!/usr/bin/env bash
# Cold builds of a crate on #[fused] alone and of one on duplicate and enum_dispatch, in turn; the
# rebuild of a crate after an edit to its one #[loss]; and what each subject of the kernels costs.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

crate() { # name, source, then the arguments of `cargo add`
    cargo new --quiet --lib --vcs none "$1"
    echo "$2" > "$1/src/lib.rs"
    (cd "$1" && cargo add --quiet "${@:3}" && cargo fetch --quiet)
}
build() { TIMEFORMAT="$1: %R s"; time cargo build --quiet --manifest-path "$2/Cargo.toml" "${@:3}"; }

crate fused 'use punchcut::prelude::*;
#[fused(F in [f32, f64], dispatch)]
pub fn total(x: &[F]) -> F { x.iter().sum() }' --path "$root/runtime" --no-default-features
crate peers '#[enum_dispatch::enum_dispatch]
pub trait Total { fn total(&self) -> f64; }
#[duplicate::duplicate_item(F; [f32]; [f64])]
impl Total for Vec<F> { fn total(&self) -> f64 { self.iter().sum::<F>().into() } }
#[enum_dispatch::enum_dispatch(Total)]
pub enum Values { F32(Vec<f32>), F64(Vec<f64>) }' duplicate enum_dispatch
crate loss '#[punchcut::loss]
pub fn soft(y: f64, raw: f64) -> f64 { (1.0 - y * raw).softplus() }' --path "$root/runtime"

for _round in 1 2; do
    for name in fused peers; do
        rm -rf "$name/target"
        build "cold, $name" "$name"
    done
done
if cargo tree --manifest-path loss/Cargo.toml | grep --quiet tera; then
    echo "the macros must not compile tera" >&2
    exit 1
fi
build "cold release, #[loss]" loss --release
sed -i 's/1\.0/2.0/' loss/src/lib.rs
build "release rebuild after an edit" loss --release

# The kernels: all of them from nothing, then each subject alone, with its dependencies built.
export CARGO_TARGET_DIR=$work/kernels
build "cold release, the kernels" "$root" --release --package punchcut-kernels
for subject in '' linear trees cluster topics encoding,isotonic; do
    only=(--release --package punchcut-kernels --no-default-features --features "$subject")
    build "release, the losses${subject:+ and $subject}" "$root" "${only[@]}"
    size --totals "$CARGO_TARGET_DIR/release/libpunchcut_kernels.rlib" | awk 'END { print $1, "bytes of code" }'
done
