#!/bin/sh
# Writes valid inputs into the corpus directory $1, so that the fuzzer starts past the magic numbers.
set -eu
corpus=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$corpus/joiner" "$corpus/bundle" "$corpus/metadata" "$corpus/names" "$corpus/documents" "$corpus/base" "$corpus/libraries"

for size in 0 40 900 9000; do
    for level in 1 9; do
        { printf '\001'; head -c "$size" README.md | gzip -n "-$level" | tail -c +11; } >"$corpus/joiner/$size-$level"
    done
done

cat >"$corpus/metadata/java" <<'JSON'
{"docker":{"maintainer":"m","labels":{"a.b":"c"}},"openshift":{"readinessUrl":"/h","readinessOnManagementPort":"true"},
 "java":{"mainClass":"a.Main","jvmOpts":"-Da='b c' \"${D:-e}\" $F","applicationArgs":"x\\ y","startScript":""}}
JSON
cat >"$corpus/metadata/web" <<'JSON'
{"web":{"webapp":{"content":"build","path":"/a/","disableTryfiles":true,"headers":{"X":"$;{\""}},"configurableProxy":true,
 "nodejs":{"main":"api/server.js","overrides":{"client_max_body_size":"5m","proxy_buffers":"4 8k","proxy_buffer_size":"4k"}},
 "gzip":{"use_static":"on"},"locations":{"index.html":{"headers":{"Y":"z"}}},"exclude":["/x","~ \\.map$"]}}
JSON
cat >"$corpus/metadata/doozer" <<'JSON'
{"doozer":{"srcPath":"./bin","fileName":"start","destPath":"/u01/bin","destFilename":"main","cmdScript":"a 'b c'"}}
JSON

mkdir -p "$work/app-1.0/metadata" "$work/app-1.0/lib" "$work/META-INF/maven/g/app"
printf 'groupId=g\nartifactId=app\nversion=1.0\n' >"$work/META-INF/maven/g/app/pom.properties"
cp "$corpus/metadata/java" "$work/app-1.0/metadata/openshift.json"
seq 2000 >"$work/app-1.0/blå-$(printf '%0100d' 0)"
ln -s app-1.0.jar "$work/app-1.0/lib/link.jar"
(
    cd "$work"
    zip -qrD app-1.0/lib/app-1.0.jar META-INF
    zip -qry plain.zip app-1.0 && zip -qry0 stored.zip app-1.0 && zip -qry -fz large.zip app-1.0
    tar -cf gnu.tar app-1.0 && tar --format=pax -czf pax.tgz app-1.0
)
cp "$work"/*.zip "$work/gnu.tar" "$work/pax.tgz" "$corpus/bundle"
cp "$work/plain.zip" "$work/stored.zip" "$work/large.zip" "$work/gnu.tar" "$corpus/libraries"
echo 'g:a>=0.9-beta2,<2.17.1 || =3.0.Final' >"$corpus/libraries/query"

mkdir -p "$corpus/classes" "$corpus/advisories"
cat >"$work/A.java" <<'JAVA'
public class A extends B implements Runnable { static long n = 1L << 40; public void run() { new B().go(new A[0], () -> n); } }
class B { protected void go(A[] all, java.util.function.Supplier<Long> next) {} }
JAVA
javac -d "$corpus/classes" "$work/A.java"
cat >"$corpus/advisories/two" <<'JSON'
[{"id":"A","modified":"2026-01-01T00:00:00Z","aliases":["B"],"severity":[{"score":"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H"}],
  "affected":[{"package":{"ecosystem":"Maven","name":"g:a"},"ranges":[{"type":"ECOSYSTEM","events":[{"introduced":"0"},{"fixed":"2"}]}]}]},
 {"id":"B","severity":[{"score":"CVSS:4.0/AV:N/AC:H/AT:P/PR:H/UI:A/VC:L/VI:N/VA:N/SC:N/SI:N/SA:N"}],"affected":[{"versions":["1.5.0"],
  "package":{"ecosystem":"npm","name":"a"},"ranges":[{"type":"SEMVER","events":[{"introduced":"1.0.0"},{"last_affected":"1.2.0"},{"limit":"*"}]}]}]}]
JSON

mkdir -p "$corpus/artifact" "$work/jar/META-INF" "$work/boot/META-INF" "$work/boot/BOOT-INF/lib" "$work/dist/bin" "$work/dist/lib"
cat >"$corpus/artifact/script" <<'SCRIPT'
#!/bin/sh
CLASSPATH=$APP_HOME/lib/a.jar:$APP_HOME/lib/*:conf
DEFAULT_JVM_OPTS='"-Da=b c"'
eval set -- $DEFAULT_JVM_OPTS $JAVA_OPTS $A_OPTS -classpath "\"$CLASSPATH\"" a.B "$APP_ARGS"
exec "$JAVACMD" "$@"
SCRIPT
(
    seeds=$(cd "$corpus/artifact" && pwd)
    cd "$work"
    printf 'Main-Class: a.B\nClass-Path: b%%20c.jar ../d/ .\nImplementation-Version: 1.0\n' >jar/META-INF/MANIFEST.MF
    (cd jar && zip -qr0 "$seeds/plain.jar" .)
    printf '%s\n' 'Main-Class: org.springframework.boot.loader.JarLauncher' 'Start-Class: a.B' 'Spring-Boot-Lib: BOOT-INF/lib/' \
        >boot/META-INF/MANIFEST.MF
    echo '- "BOOT-INF/lib/a.jar"' >boot/BOOT-INF/classpath.idx
    cp "$seeds/plain.jar" boot/BOOT-INF/lib/a.jar && cp "$seeds/plain.jar" dist/lib/a.jar && cp "$seeds/script" dist/bin/a
    (cd boot && zip -qr0 "$seeds/boot.jar" . && mv BOOT-INF WEB-INF && tar -cf "$seeds/war.tar" WEB-INF)
    tar -cf "$seeds/dist.tar" dist && tar -C "$seeds" -cf "$seeds/nested.tar" boot.jar
)

mkdir -p "$work/root/opt/bin" "$work/root/etc" "$work/root/u01"
(
    cd "$work/root"
    chmod 775 u01 && ln -s opt/bin bin && touch opt/.wh..wh..opq etc/.wh.gone
    head -c 1024 /bin/sh >opt/bin/java && chmod +x opt/bin/java && ln opt/bin/java opt/bin/nginx
    printf 'JAVA_VERSION="21.0.4"\nMODULES="java.base"\n' >opt/release
    echo 'app:x:1001:0::/:' >etc/passwd
    tar -cf ../layer.tar . && tar --format=pax -czf ../layer.tgz .
)
cp "$work/layer.tar" "$work/layer.tgz" "$work/app-1.0/lib/app-1.0.jar" "$corpus/base"

printf '%s\n' 1.2.3+lts 1.3.0_lts 1.4.0_lts-b1-wingnut-1 latest,major linux/arm/v7 g.h:a:1 >"$corpus/names/release"
printf '%s\n' x-20260105.101500-7 SNAPSHOT-x-20260105.101501-8-b1-w-1 app-x-SNAPSHOT-Leveransepakke.zip >"$corpus/names/snapshot"
printf '%s\n' "r.example:5000/a/b:1@sha256:$(printf '%064d' 0)" oci:/a:1 oci-archive:a https://n.example/ >"$corpus/names/images"

documents=$corpus/documents
printf '%s\n' 'Bearer realm="https://r.example/t",service="s"' '</v2/a/tags/list?n=1>; rel="next"' >"$documents/headers"
printf 'SHA1(a.zip)= %040d\n' 0 >"$documents/checksum"
printf '{"auths":{"https://registry.example/team":{"auth":"YTpi","identitytoken":""}}}' >"$documents/logins"
printf '%s' '<metadata><versioning><snapshot><timestamp>20260105.101500</timestamp><buildNumber>7</buildNumber></snapshot>' \
    '<snapshotVersions><snapshotVersion><classifier>Leveransepakke</classifier><extension>zip</extension>' \
    '<value>1-20260105.101500-7</value></snapshotVersion></snapshotVersions></versioning></metadata>' >"$documents/snapshots"
printf '%s' '<settings><mirrors><mirror><id>a</id><mirrorOf>*</mirrorOf><url>https://m.example/r</url></mirror></mirrors>' \
    '<servers><server><id>a</id><username>u</username><password>p</password></server></servers></settings>' >"$documents/settings"
openssl req -x509 -newkey ed25519 -nodes -subj /CN=fuzz -keyout "$work/key" -out "$documents/pem" 2>/dev/null

signatures=$corpus/signatures
mkdir -p "$signatures"
openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$signatures/private"
openssl pkey -in "$signatures/private" -pubout -out "$signatures/public"
{
    echo '-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----'
    printf '{"kdf":{"name":"scrypt","params":{"N":16,"r":8,"p":1},"salt":"AAAA"},"cipher":{"name":"nacl/secretbox","nonce":"%032d"},"ciphertext":"%064d"}' 0 0 | base64
    echo '-----END ENCRYPTED SIGSTORE PRIVATE KEY-----'
} >"$signatures/encrypted"
printf '{"critical":{"identity":{"docker-reference":"r.example/a:1"},"image":{"docker-manifest-digest":"sha256:%064d"},%s}}' \
    0 '"type":"cosign container image signature"' >"$signatures/payload"
statement=$(printf '{"subject":[{"digest":{"sha256":"%064d"}}],"predicateType":"https://sigstore.dev/cosign/sign/v1"}' 0 | base64 | tr -d '\n')
printf '{"payloadType":"application/vnd.in-toto+json","payload":"%s","signatures":[{"sig":"MAYCAQECAQE="}]}' "$statement" >"$signatures/envelope"
printf '{"dsseEnvelope":%s}' "$(cat "$signatures/envelope")" >"$signatures/bundle"

# A real manifest and config, with a build record, on an empty base.
mkdir -p "$work/base/blobs/sha256"
put() {
    sum=$(printf '%s' "$2" | sha256sum | cut -c1-64)
    printf '%s' "$2" >"$work/base/blobs/sha256/$sum"
    printf '{"mediaType":"application/vnd.oci.image.%s.v1+json","digest":"sha256:%s","size":%s}' "$1" "$sum" "${#2}"
}
config=$(put config '{"os":"linux","architecture":"amd64"}')
printf '{"manifests":[%s]}' "$(put manifest "{\"schemaVersion\":2,\"config\":$config,\"layers\":[]}")" >"$work/base/index.json"
digest=$(cargo run -q -- build -q --json -f "$work/plain.zip" --from "oci:$work/base" -o "oci:$work/out" | jq -r .digest)
manifest=$work/out/blobs/sha256/${digest#*:}
{ cat "$manifest"; echo; cat "$work/out/blobs/sha256/$(jq -r '.config.digest[7:]' "$manifest")"; } >"$documents/image"
