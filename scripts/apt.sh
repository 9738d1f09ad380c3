# shellcheck shell=sh
# What both installers share. Each has its own `cannot`, which says what the user must do.

have() { command -v "$1" >/dev/null 2>&1; }

# apt_install PACKAGE...
apt_install() {
    if ! have apt-get; then
        cannot "Install these, or what your system calls them (the names are Debian's): $*"
        return
    fi
    sudo=
    if [ "$(id -u)" -ne 0 ]; then
        sudo=sudo
        if ! have sudo; then
            cannot "Run this as root: apt-get install $*"
            return
        fi
    fi
    echo "Installing with ${sudo:+sudo }apt-get: $*" >&2
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}
