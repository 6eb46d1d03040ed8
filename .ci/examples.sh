# shellcheck shell=bash disable=SC2154
# The manual's first examples, for a command or a wheel of any platform. Source it after setup.sh.

root=$PWD

# Runs the README's first example with the command that the arguments start, in a folder of its own.
try_command() (
    cd "$(mktemp -dp "$scratch")" || exit
    "$@" mint --store ./ids -n 3 | "$@" decode | tee decoded
    (($(grep -c "$(date -u +%Y-)" decoded) == 3))
    SNOWMINT_STORE=./ids try_service "$@"
)

# Starts the service, asks it for three IDs, and stops it.
try_service() (
    log=$(mktemp -p "$scratch")
    "$@" serve --listen 127.0.0.1:0 2>"$log" &
    trap 'kill $! && wait $! || true; cat "$log"' EXIT
    for _ in {1..300}; do
        url=$(grep -o 'http://127.0.0.1:[0-9]*' "$log") && break
        sleep 0.2
    done
    curl -qfsS "$url/ids?n=3" | tee "$scratch/answer"
    (($(grep -oE '[0-9]{15,}' "$scratch/answer" | sort -u | wc -l) == 3))
)

# Installs the wheel $1, and runs the manual's first example with the Python that the other arguments start.
try_wheel() (
    cd "$(mktemp -dp "$scratch")" || exit
    local platform=${1##*-}
    pip install --quiet --no-index --no-deps --platform "${platform%%.*}" --target . "$1"
    awk '/^```$/ && on { exit } on; /^```python/ { on = 1 }' "$root/docs/python.md" >example.py
    echo 'print(order_id, "from", snowmint.__file__)' >>example.py
    SNOWMINT_STORE=ids "${@:2}" example.py </dev/null 2>&1 | tee printed
    grep -qE '^[0-9]{15,} from' printed
)

# These two take a command and a wheel, after `use_qemu` or `use_wine`.
try_on_arm() {
    from_conda "$tools/python-arm" --platform linux-aarch64 python=3.10
    try_command "$qemu" "$1"
    try_wheel "$2" "$qemu" "$tools/python-arm/bin/python"
}

try_on_windows() {
    from_conda "$tools/python-windows" --platform win-64 python=3.10
    # micromamba puts pip there, and under wine that folder hides Python's own `Lib`.
    rm -rf "${tools:?}/python-windows/lib"
    try_command "$wine" "$1"
    try_wheel "$2" "$wine" "$tools/python-windows/python.exe"
}
