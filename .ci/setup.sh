# shellcheck shell=bash
# The scripts beside this one source it from the root of the repository, to install what they use.
# Each function `use_*` installs something for another platform if it is missing, and sets the variables that make cargo use it.

export SNOWMINT_SERVERS=${SNOWMINT_SERVERS:-/var/tmp/snowmint-servers}
tools=$SNOWMINT_SERVERS-tools
# Clippy stands in for the compiler, so that one build also lints.
# shellcheck disable=SC2034
linted=(env RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings)
# Leaves out the tests that explore schedules and faults on one thread. They are slow, and find the same on every platform.
# shellcheck disable=SC2034
without_searches=(--skip simulation::model:: --skip simulation::no_fault --skip simulation::replay:: --skip repeats_an_id)
scratch=$(mktemp -d)
clean_up() {
    [[ ${WINEPREFIX:-} != "$scratch"/* ]] || { /usr/lib/wine/wineserver64 --kill && /usr/lib/wine/wineserver64 --wait; } || true
    rm -rf "$scratch"
}
trap clean_up EXIT

# Stages run side by side, and neither apt nor micromamba can run twice at once.
alone() {
    flock /var/tmp/snowmint-install.lock "$@"
}

from_debian() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]] || return 0
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    alone "${apt[@]}" update
    alone "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

# Makes the folder $1 from the other arguments, unless it was made from the same ones.
from_conda() {
    # shellcheck disable=SC2016
    alone bash -ec '
        [[ -f $0/made-from && $(<"$0/made-from") == "$*" ]] && exit
        rm -rf "$0"
        micromamba create --yes --quiet --prefix "$0" --channel conda-forge "$@"
        echo "$*" >"$0/made-from"' "$@"
}

# conda-forge has the standard library built for a few targets. For the rest, cargo builds it from source.
use_rust() {
    from_conda "$tools/rust" --no-deps {rust,rust-src,rust-std-{{x86_64,aarch64}-unknown-linux-gnu,aarch64-apple-darwin}}=1.94
    export PATH=$tools/rust/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$PWD/target/cross
}

# Puts the programs of these packages on the PATH.
from_pypi() {
    from_debian python3-venv
    [[ -x $tools/venv/bin/pip ]] || alone /usr/bin/python3 -m venv "$tools/venv"
    export PATH=$tools/venv/bin:$PATH
    alone pip install --quiet "$@"
}

use_qemu() {
    from_debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    # Debian 12's qemu hangs when a program with threads forks, and cannot start another Arm program.
    from_conda "$tools/qemu" qemu-execve-aarch64=10.2
    # The program that a test starts may have no variables, so the paths are written into the runner.
    # Unlike dash, bash passes on a variable with an odd name.
    qemu=$scratch/qemu
    # shellcheck disable=SC2016
    printf '#!/bin/bash\nexec "%s" -L /usr/aarch64-linux-gnu -execve "$0" "$@"\n' "$tools/qemu/bin/qemu-execve-aarch64" >"$qemu"
    chmod +x "$qemu"
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$qemu
}

use_wine() {
    from_debian gcc-mingw-w64-x86-64-win32 wine64
    wine=/usr/lib/wine/wine64
    # Without the overrides, wine offers to download .NET and a browser.
    export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=$wine
    mkdir "$WINEPREFIX"
    /usr/lib/wine/wineserver64 --persistent
    "$wine" wineboot --init &>"$scratch/wineboot.log" || { cat "$scratch/wineboot.log" && false; }
    x86_64-w64-mingw32-gcc -Wall -Werror -shared .ci/bcryptprimitives.c -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}
