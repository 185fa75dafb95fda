# shellcheck shell=bash
# What the scripts share: installing packages on Debian or Ubuntu, and building. Source it.

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD_DIR=$(realpath -m "${HEAPSAKE_BUILD_DIR:-$SOURCE_DIR/build}")

declare -A PACKAGES=(
    [build]="gcc libc6-dev make autoconf automake pkg-config check libdw-dev libelf-dev
             libiberty-dev libjemalloc-dev libjson-c-dev libmimalloc-dev libssl-dev libzstd-dev
             libcurl4-openssl-dev libmicrohttpd-dev libprotobuf-c-dev protobuf-c-compiler zlib1g-dev
             libcapstone-dev libdebuginfod-dev liblzma-dev lowdown"
    [demo]="g++ jq"
    [test]="binutils clang cmark-gfm dwz erlang-base g++ jq libbenchmark-dev libunwind-dev nodejs
            perl python3 python3-numpy python3-pytest python3-pytest-xdist python3-yaml redis-server redis-tools sqlite3 valgrind
            bash-completion chromium-headless-shell cmake firefox-esr git groff-base man-db patch
            golang-go libclang-rt-dev libdevel-nytprof-perl llvm python3-protobuf
            gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
            debian-archive-keyring libglib2.0-dev libgoogle-perftools-dev libtbb-dev php-cli runsc
            libc++1 catch2 libgmock-dev libgtest-dev debuginfod xz-utils
            nginx python3-greenlet python3-seccomp strace systemd python3-pip python3-setuptools python3-wheel"
    [lint]="clang-format clang-tidy flake8 git mypy shellcheck"
    [package]="build-essential clang debhelper git man-db python3"
    [npm]="npm"
    [rust]="rustc rustfmt rust-clippy"
    [rust_web]="rustc-web rustfmt-web rust-web-clippy"
    [chroot]="debian-archive-keyring debootstrap git"
    [bench]="binutils clang g++ heaptrack jq perl python3 python3-dbg sqlite3 time zstd"
)

# The optional parts of the build that the scripts insist on.
EXTRAS=(--with-{capstone,curl,debuginfod,microhttpd,protobuf-c,mimalloc,check,manual})

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "${0##*/}: $*"
    exit 2
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo; run this as root: $*"
    fi
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) =~ \
        (^|$'\n')installed ]]
}

update_package_lists() {
    # One unreachable repository fails the update, yet the packages may be in the others.
    as_root apt-get -qq update >&2 || say "apt-get update failed; trying with the lists at hand"
}

# The Debian mirror that apt uses, or the one in HEAPSAKE_DEBIAN_MIRROR.
debian_mirror() {
    local mirror=${HEAPSAKE_DEBIAN_MIRROR:-}
    if [[ -z $mirror ]]; then
        update_package_lists
        # shellcheck disable=SC2016 # apt expands it
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    fi
    [[ -n $mirror ]] || die "this machine has no Debian mirror: name one in HEAPSAKE_DEBIAN_MIRROR"
    echo "$mirror"
}

# private_apt deb|deb-src MIRROR RELEASE: writes apt.conf in the current folder, for an apt that knows
# only that release and changes nothing outside the folder. Then it fetches the package lists.
private_apt() {
    mkdir -p lists/partial
    touch status
    echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $2 $3 main" >sources
    cat >apt.conf <<END
Dir::Cache "$PWD";
Dir::State::lists "$PWD/lists";
Dir::State::status "$PWD/status";
Dir::Etc::sourcelist "$PWD/sources";
Dir::Etc::sourceparts "-";
Acquire::Languages "none";
Acquire::Retries "3";
APT::Sandbox::User "$(id -un)";
END
    apt-get -c apt.conf -qq update >&2
}

# apt treats an unknown name as a pattern, so only the entry with exactly this name counts.
is_offered() {
    LC_ALL=C apt-cache policy "$1" | awk -v heading="$1:" '
        /^[^ ]/ { ours = ($0 == heading) }
        ours && $1 == "Candidate:" && $2 != "(none)" { found = 1 }
        END { exit !found }'
}

# install_packages PURPOSE...: installs the missing packages of those lists in PACKAGES. One that the
# distribution lacks is reported and skipped, because apt would otherwise install nothing at all.
install_packages() {
    local purpose package wanted=() missing=() offered=() lacking=()
    for purpose in "$@"; do
        for package in ${PACKAGES[$purpose]}; do
            wanted+=("$package")
        done
    done
    if ! command -v apt-get >/dev/null; then
        say "There is no apt-get. Going on, assuming the equivalents of: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    update_package_lists
    for package in "${missing[@]}"; do
        if is_offered "$package"; then offered+=("$package"); else lacking+=("$package"); fi
    done
    ((${#lacking[@]} == 0)) || say "This system offers no package of these names. Going on without: ${lacking[*]}"
    ((${#offered[@]})) || return 0

    say "Installing ${offered[*]}"
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y --no-install-recommends install "${offered[@]}" </dev/null >&2
}

# install_node_packages: installs package-lock.json in the build folder, unless that is done.
install_node_packages() {
    local folder=$BUILD_DIR/node
    cmp -s "$SOURCE_DIR/package-lock.json" "$folder/installed.json" && return
    # Builds of Node.js other than Debian's bring their own npm, and conflict with that package.
    command -v npm >/dev/null || install_packages npm

    say "Installing the packages of package.json in $folder"
    mkdir -p "$folder"
    rm -f "$folder/installed.json"
    cp "$SOURCE_DIR/package.json" "$SOURCE_DIR/package-lock.json" "$folder"
    (cd "$folder" && npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error) >&2
    cp "$SOURCE_DIR/package-lock.json" "$folder/installed.json"
}

# install_from_conda FOLDER PACKAGE...: makes an environment of conda-forge's packages, unless that
# is done.
install_from_conda() {
    local folder=$1
    shift
    [[ ! -f $folder/installed ]] || return 0
    command -v micromamba >/dev/null || die "there is no micromamba to install $* with"
    say "Installing $* in $folder"
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
    touch "$folder/installed"
}

# unpack_libcxx_headers: puts libc++'s headers in the build folder, unless clang has them. Their
# package cannot be installed: it needs LLVM's libunwind-dev, which conflicts with the tests' own.
unpack_libcxx_headers() {
    local folder=$BUILD_DIR/libc++ package work
    if [[ -d $folder ]] || ! command -v apt-get >/dev/null ||
        clang++ -stdlib=libc++ -E -x c++ -include cstddef /dev/null &>/dev/null; then
        return
    fi
    package=libc++-$(clang++ -dumpversion | cut -d. -f1)-dev
    is_offered "$package" || update_package_lists
    say "Unpacking $package in $folder"
    work=$(mktemp -d)
    (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package") >&2
    dpkg-deb --extract "$work"/*.deb "$work/root"
    mkdir -p "$BUILD_DIR"
    mv "$work"/root/usr/lib/llvm-* "$folder"
    rm -rf "$work"
}

# install_rust PROGRAM...: installs Rust, unless those of its programs work already, as rustup's may.
install_rust() {
    local program all_work=true
    for program in "$@"; do
        "$program" --version &>/dev/null || all_work=false
    done
    ! $all_work || return 0
    # Debian's stable releases have a much newer Rust under other names. The two conflict.
    if command -v apt-get >/dev/null && ! is_installed rustc && update_package_lists &&
        is_offered rustc-web; then
        install_packages rust_web
    else
        install_packages rust
    fi
}

# configure_build [--enable-debug | --disable-debug] [CONFIGURE-OPTION]...
# With no CONFIGURE-OPTION, a folder that is configured already keeps its options. It is configured
# again only if they lack EXTRAS or the given choice of debugging.
# shellcheck disable=SC2120 # the options are optional
configure_build() {
    local required=("${EXTRAS[@]}") kept=()
    if [[ ${1:-} == --*able-debug ]]; then
        required+=("$1")
        shift
    fi
    if (($# == 0)) && [[ -f $BUILD_DIR/Makefile && -f $SOURCE_DIR/configure ]]; then
        [[ -x $BUILD_DIR/config.status ]] || return 0
        eval "kept=($("$BUILD_DIR/config.status" --config))"
        [[ ${kept[*]} != *"${required[*]}"* ]] || return 0
    fi
    say "Configuring in $BUILD_DIR"
    mkdir -p "$BUILD_DIR"
    (cd "$SOURCE_DIR" && autoreconf --install) >&2
    (cd "$BUILD_DIR" && "$SOURCE_DIR/configure" --quiet "${kept[@]}" "${required[@]}" "$@") >&2
}

# run_make TARGET...
run_make() {
    make --silent --no-print-directory -C "$BUILD_DIR" -j "$(nproc)" "$@"
}

# make_sanitized FOLDER FLAGS TARGET...: builds with clang under ASan and UBSan, in BUILD_DIR/FOLDER.
make_sanitized() {
    local BUILD_DIR=$BUILD_DIR/$1 flags=$2 options=()
    shift 2
    [[ -f $BUILD_DIR/Makefile ]] || options=(CC=clang
        CFLAGS="-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all $flags")
    configure_build --enable-debug "${options[@]}"
    run_make analyzer/export/pprof.pb-c.h && run_make "$@"
}
