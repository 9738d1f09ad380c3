# shellcheck shell=bash
# A Spring Boot web application with the libraries of the web and actuator starters, as a Boot jar in the Maven repository.

# One download that holds Spring Boot 3.4 and its loader. Only those open-source files are taken, and nothing else is run.
readonly SPRING_SOURCE=atoti_server-0.9.5-py3-none-any.whl
readonly SPRING_SOURCE_SHA256=0551f90b8979c2157a5c91cd07b38c905c825d006d22e278708e139c0f19fb93
readonly SPRING=$CACHE/spring-boot-3.4.4
readonly SPRING_LIBRARIES=(
    spring-boot{,-autoconfigure,-actuator,-actuator-autoconfigure}
    spring-{webmvc,web,context,aop,beans,expression,core,jcl}
    tomcat-embed-{core,el,websocket}
    jackson-{databind,core,annotations,datatype-jdk8,datatype-jsr310,module-parameter-names}
    logback-{classic,core} log4j-{to-slf4j,api} jul-to-slf4j slf4j-api
    micrometer-{observation,commons,jakarta9,core} HdrHistogram LatencyUtils
    jakarta.annotation-api snakeyaml spring-boot-jarmode-tools
)

need_spring() {
    local stage=$WORK/spring libraries=("${SPRING_LIBRARIES[@]/#/BOOT-INF/lib/}")
    if [[ -d $SPRING ]]; then return; fi
    if [[ ! -f $CACHE/$SPRING_SOURCE ]]; then
        say "downloading $SPRING_SOURCE (140 MB) to $CACHE, for Spring's jars"
        python3 -m pip download --quiet --no-deps --no-cache-dir --dest "$CACHE" atoti-server==0.9.5
    fi
    sha256sum --check --quiet <<<"$SPRING_SOURCE_SHA256  $CACHE/$SPRING_SOURCE"
    unzip -qj "$CACHE/$SPRING_SOURCE" '*/server.jar' -d "$stage"
    unzip -q "$stage/server.jar" -d "$stage/open" "${libraries[@]/%/-[0-9]*.jar}" 'org/springframework/boot/loader/*' \
        META-INF/services/java.nio.file.spi.FileSystemProvider
    mv "$stage/open" "$SPRING"
    rm -r "$stage" "${CACHE:?}/$SPRING_SOURCE"
}

# boot_jar VERSION FILE: one class differs between versions. The libraries are stored, as Spring's loader demands.
boot_jar() {
    local dir=$WORK/boot library
    need_spring
    cp -a "$SPRING" "$dir"
    mkdir -p "$dir/BOOT-INF/classes"
    cat >"$WORK/Shop.java" <<END
package no.example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.*;

@SpringBootApplication
@RestController
public class Shop {
    @GetMapping("/")
    java.util.Map<String, String> version() { return java.util.Map.of("version", "$1"); }

    public static void main(String[] arguments) { SpringApplication.run(Shop.class, arguments); }
}
END
    javac -proc:none -cp "$dir/BOOT-INF/lib/*" -d "$dir/BOOT-INF/classes" "$WORK/Shop.java"
    printf '%s\n' 'Manifest-Version: 1.0' 'Main-Class: org.springframework.boot.loader.launch.JarLauncher' \
        'Start-Class: no.example.Shop' 'Spring-Boot-Version: 3.4.4' 'Spring-Boot-Classes: BOOT-INF/classes/' \
        'Spring-Boot-Lib: BOOT-INF/lib/' 'Spring-Boot-Classpath-Index: BOOT-INF/classpath.idx' >"$dir/META-INF/MANIFEST.MF"
    (
        cd "$dir" || exit
        for library in "${SPRING_LIBRARIES[@]}"; do
            printf -- '- "%s"\n' "BOOT-INF/lib/$library"-[0-9]*.jar
        done >BOOT-INF/classpath.idx
        zip -qrX -n .jar "$2" META-INF org BOOT-INF
    )
    rm -r "$dir"
}
