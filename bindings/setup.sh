# shellcheck shell=bash
# The scripts that build and check the Java, Go and JavaScript clients source this from the root of the repository.
# It installs their tools, and gives them a folder, $scratch, that is deleted at the end.

source .ci/setup.sh
# shellcheck disable=SC2034
root=$PWD
from_debian checkstyle libmaven-{compiler,install,jar,resources}-plugin-java libsurefire-java maven
command -v javac >/dev/null || from_debian default-jdk-headless
command -v npm >/dev/null || from_debian npm
from_conda "$tools/clients" go-nocgo google-java-format
export PATH=$PATH:$tools/clients/bin GOPROXY=off GOTOOLCHAIN=local
export npm_config_loglevel=error npm_config_audit=false npm_config_fund=false
version=$(node --print 'require("./bindings/javascript/package.json").version')
# These make a short run of the JVM cheaper.
quick=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)

step() {
    echo "[clients ${SECONDS}s] $*"
    "$@"
}

# Debian's copies of Maven's plugins and of other libraries serve in place of a registry.
maven() {
    [[ -d $scratch/repository ]] || cp -rs /usr/share/maven-repo "$scratch/repository"
    MAVEN_OPTS=${quick[*]} mvn --batch-mode --quiet --offline "-Dmaven.repo.local=$scratch/repository" "$@"
}

# These three install a package from the folder $1, as the manual says, into the project in the current folder.
install_java() {
    maven install:install-file "-Dfile=$1/snowmint-$version.jar"
}

install_go() {
    tar -xzf "$1/snowmint-go-$version.tar.gz" -C ..
    go mod edit -require snowmint@v0.0.0 -replace snowmint=../snowmint-go
}

install_javascript() {
    npm install "$1/snowmint-$version.tgz"
}

# Starts the command $1 as a service on a new directory, until the script ends, and sets $url.
start_service() {
    env -i "$1" serve --listen 127.0.0.1:0 --store "$scratch/ids" 2>"$scratch/service.log" &
    trap 'kill $(jobs -p) 2>/dev/null; wait; clean_up' EXIT
    # shellcheck disable=SC2034
    until url=$(grep -osm1 'http://127[0-9.:]*' "$scratch/service.log"); do
        kill -0 $! || { cat "$scratch/service.log"; exit 1; }
        sleep 0.1
    done
}
