#!/bin/sh
# Installs the programs that a make target needs and the machine lacks, and says so first.
# Where it cannot install them, it names them and fails.
#
# Usage: scripts/install-tools.sh GROUP...    (build, plugins, demo, lint, test, test-fast, corpus, bench)
set -eu

tools=${ARCHITECT_TOOLS:-$HOME/.cache/architect-tools}
PATH=$PATH:$tools/bin:/usr/sbin:/sbin

# One need a line: its groups, where it comes from, the package, and the program or file that shows it is there.
needs() {
    cat <<NEEDS
build,demo,lint,test,test-fast,bench apt    gcc                           cc
build,demo,lint,test,test-fast,bench apt    libc6-dev                     /usr/include/stdio.h
lint,test                            rustup rustfmt                       rustfmt
lint,test                            rustup clippy                        cargo-clippy
lint,test                            apt    shellcheck                    shellcheck
lint,test                            apt    checkstyle                    checkstyle
demo,test,bench,plugins              apt    default-jdk-headless          javac
test,bench                           apt    binutils                      objcopy
demo,test,bench                      apt    busybox-static                /usr/share/doc/busybox-static
demo,test,bench                      apt    liblogback-java               /usr/share/java/logback-classic.jar
demo,test,bench                      apt    tzdata                        /usr/share/zoneinfo/Europe/Oslo
test,bench                           apt    jq                            jq
build,test,test-fast,bench           apt    zip                           zip
test,test-fast,bench                 apt    bash                          bash
test,bench                           apt    dash                          dash
test,bench                           apt    gawk                          gawk
test,bench                           apt    mawk                          mawk
test,bench                           apt    unzip                         unzip
test,bench                           apt    curl                          curl
test,test-fast,bench                 apt    docker-registry               docker-registry
test,test-fast,bench                 apt    nginx-light                   nginx
test,bench                           apt    buildah                       buildah
demo,test,bench                      apt    podman                        podman
demo,test,bench                      apt    runc                          runc
test,bench                           apt    skopeo                        skopeo
test,bench                           apt    pigz                          pigz
test,bench                           apt    python3                       python3
test,bench                           apt    nodejs                        node
test,bench                           apt    npm                           npm
test,test-fast,bench                 conda  crane                         crane
test                                 apt    chromium                      chromium
test                                 apt    git                           git
test                                 apt    shfmt                         shfmt
build,test,test-fast,bench           apt    openssl                       openssl
test                                 apt    apache2-utils                 htpasswd
test,bench                           apt    umoci                         umoci
test,bench,plugins                   apt    maven                         mvn
test                                 apt    libmaven-deploy-plugin-java   /usr/share/maven-repo/org/apache/maven/plugins/maven-deploy-plugin
test                                 apt    libmaven-compiler-plugin-java /usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin
test                                 apt    libmaven-jar-plugin-java      /usr/share/maven-repo/org/apache/maven/plugins/maven-jar-plugin
test                                 apt    junit5                        /usr/share/maven-repo/org/junit/junit-bom
test                                 apt    util-linux                    unshare
test,test-fast                       apt    bsdutils                      script
test                                 apt    tomcat10-common               /usr/share/tomcat10/bin/bootstrap.jar
test                                 apt    tomcat10-docs                 /usr/share/tomcat10-docs/docs/appdev/sample/sample.war
test,bench                           npm    wiremock@3.13.2               $tools/wiremock-3.13.2/package.json
test                                 npm    allure-commandline@2.46.1     $tools/allure-2.46.1/package.json
test                                 npm    @pivotal-tools/theia-spring-boot@1.13.0 $tools/spring-tools-1.13.0/package.json
test                                 conda  oras                          oras
test                                 conda  cosign                        cosign
test                                 conda  cosign=2.6                    cosign-2
test                                 conda  skopeo=1.22                   skopeo-1.22
test                                 conda  syft                          syft
test                                 conda  trivy                         trivy
test                                 conda  openshift-cli                 oc
test                                 conda  actionlint                    actionlint
test                                 bare   kubernetes-helm               helm
test                                 bare   kubernetes-server             kube-apiserver
test                                 bare   kubernetes-server             kube-controller-manager
test                                 bare   etcd                          etcd
test,bench,plugins                   bare   gradle                        gradle
test                                 deb    containerd                    $tools/engines/usr/bin/containerd
test                                 deb    docker.io                     $tools/engines/usr/sbin/dockerd
test                                 conda  go-nocgo                      go
test                                 pip    cloudevents==2.2.0            $tools/cloudevents-2.2.0/cloudevents
test                                 jdk    8                             $tools/jdk-8/bin/java
test                                 jdk    11                            $tools/jdk-11/bin/java
test                                 jdk    17                            $tools/jdk-17/bin/java
test,bench                           jdk    21                            $tools/jdk-21/bin/java
test                                 jdk    25                            $tools/jdk-25/bin/java
corpus                               apt    libh2-java                    /usr/share/java/h2.jar
corpus                               apt    tomcat10-examples             /usr/share/tomcat10-examples/examples
corpus                               npm    liquibase@4.28.1              $tools/liquibase-4.28.1/package.json
corpus                               npm    @appthreat/atom@2.4.2         $tools/atom-2.4.2/package.json
corpus                               bare   groovy                        groovy
corpus                               source pyspark==3.5.3                $tools/pyspark-3.5.3/pyspark
bench                                apt    libnginx-mod-http-echo        /usr/lib/nginx/modules/ngx_http_echo_module.so
bench                                apt    hyperfine                     hyperfine
bench                                apt    time                          /usr/bin/time
test,bench                           apt    python3-pip                   pip3
NEEDS
}

# shellcheck source=apt.sh
. "$(dirname "$0")/apt.sh"

present() {
    case $1 in
    # rustup's proxies are on PATH whether or not the component is installed.
    rustfmt | cargo-clippy) "$1" --version >/dev/null 2>&1 ;;
    # Paths under /usr are Debian's; other systems keep these files elsewhere.
    /usr/*) [ -e "$1" ] || ! have apt-get ;;
    /*) [ -e "$1" ] ;;
    *) have "$1" ;;
    esac
}

# Prints the lines of the table, as "package proof", that come from source $1, are wanted and are absent.
lacking() {
    needs | while read -r groups source package proof; do
        [ "$source" = "$1" ] || continue
        for group in $wanted; do
            case ,$groups, in
            *,"$group",*)
                present "$proof" || echo "$package $proof"
                break
                ;;
            esac
        done
    done
}

names() { lacking "$1" | cut -d ' ' -f 1 | paste -s -d ' ' -; }

cannot() {
    echo "$*" >&2
    status=1
}

from_apt() {
    packages=$(names apt)
    [ -n "$packages" ] || return 0
    # shellcheck disable=SC2086 # a list of words
    apt_install $packages
}

# Unpacked beside the system's own, so that no service starts and no other Docker is replaced.
from_deb() {
    can_fetch deb apt-get || return 0
    echo "Unpacking from Debian into $tools/engines: $packages" >&2
    downloads=$(mktemp -d)
    [ "$(id -u)" -ne 0 ] || apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    (cd "$downloads" && apt-get download -qq -o APT::Sandbox::User=root $packages)
    mkdir -p "$tools/engines"
    for package in "$downloads"/*.deb; do dpkg -x "$package" "$tools/engines"; done
    rm -r "$downloads"
}

from_rustup() {
    components=$(names rustup)
    [ -n "$components" ] || return 0
    if ! have rustup; then
        cannot "Install these parts of the Rust toolchain: $components"
        return
    fi
    echo "Installing with rustup: $components" >&2
    # shellcheck disable=SC2086 # a list of words
    rustup component add $components
}

conda_prefix() {
    prefix=$1
    shift
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" </dev/null
}

from_conda() {
    programs=$({ names conda && names bare; } | xargs)
    jdks=$(names jdk)
    [ -n "$programs$jdks" ] || return 0
    if ! have micromamba; then
        [ -z "$programs" ] || cannot "Put these on PATH: $programs"
        for version in $jdks; do cannot "Put a JDK $version in $tools/jdk-$version"; done
        cannot "Or install micromamba and run this again, which takes them from conda-forge."
        return
    fi
    echo "Installing with micromamba into $tools:${programs:+ $programs}${jdks:+ openjdk $jdks}" >&2
    mkdir -p "$tools/bin"
    # A prefix each, so that only the program itself lands on PATH.
    lacking conda | while read -r package program; do
        # A package with a version stands beside another of its name. Debian's skopeo, for one, checks no signatures.
        case $package in
        *=*) place=$program binary=${package%%=*} ;;
        *) place=$package binary=$program ;;
        esac
        conda_prefix "$tools/$place" "$package"
        ln -sf "../$place/bin/$binary" "$tools/bin/$program"
    done
    # These run without what their packages ask for, such as a kubelet or another JDK.
    lacking bare | while read -r package program; do
        [ -e "$tools/$package/bin/$program" ] || conda_prefix "$tools/$package" --no-deps "$package"
        ln -sf "../$package/bin/$program" "$tools/bin/$program"
    done
    for version in $jdks; do
        conda_prefix "$tools/jdk-$version" --no-deps "openjdk=$version"
    done
}

# Sets packages to those that are lacking from source $1. Succeeds if there are any, and the program $2 is there to fetch them.
can_fetch() {
    packages=$(names "$1")
    [ -n "$packages" ] || return 1
    have "$2" && return
    cannot "Install $1 and run this again, which fetches: $packages"
    return 1
}

# Java applications that their makers publish there. They are unpacked, and none of their scripts is run.
from_npm() {
    can_fetch npm npm || return 0
    echo "Unpacking from npm into $tools: $packages" >&2
    lacking npm | while read -r package proof; do
        unpacking=$(dirname "$proof").part
        rm -rf "$unpacking" && mkdir -p "$unpacking"
        (cd "$unpacking" && npm pack --silent --ignore-scripts "$package" </dev/null >/dev/null && tar -xzf ./*.tgz)
        mv "$unpacking/package" "$(dirname "$proof")"
        rm -r "$unpacking"
    done
}

# Installs each package of its input in a directory for PYTHONPATH, with these options.
pip_install() {
    while read -r package proof; do
        target=$(dirname "$proof")
        rm -rf "$target" "$target.part"
        PIP_ROOT_USER_ACTION=ignore pip3 install --quiet --no-warn-conflicts "$@" --target "$target.part" "$package" </dev/null
        mv "$target.part" "$target"
    done
}

# Python libraries. Only wheels are taken, so none of their code runs here.
from_pip() {
    can_fetch pip pip3 || return 0
    echo "Installing with pip into $tools: $packages" >&2
    lacking pip | pip_install --only-binary :all:
}

# Python packages that have no wheel, without what they depend on. pip runs their setup.py.
from_source() {
    can_fetch source pip3 || return 0
    echo "Installing with pip into $tools: $packages" >&2
    lacking source | pip_install --no-deps
}

wanted=$*
for group in ${wanted:-none}; do
    case $group in
    build | plugins | demo | lint | test | test-fast | corpus | bench) ;;
    *)
        echo "Usage: $0 GROUP...    (build, plugins, demo, lint, test, test-fast, corpus, bench)" >&2
        exit 2
        ;;
    esac
done

status=0
have cargo || cannot "Install Rust first: cargo is not on PATH."
from_apt
from_deb
from_rustup
from_conda
from_npm
from_pip
from_source
[ "$status" = 0 ] || exit "$status"
root=$(dirname "$0")/..
for group in $wanted; do
    case $group in
    test)
        "$root/testdata/applications/build.sh" test && "$root/plugins/build.sh" "$tools/plugins" &&
            CGO_ENABLED=0 go build -C "$root/testdata/registry" -buildvcs=false -o "$tools/bin/ggcr-registry"
        ;;
    corpus) "$root/testdata/applications/build.sh" corpus && "$root/testdata/plugins/build.sh" ;;
    esac || exit
done
