# shellcheck shell=bash
# Architect beside Jib: one Spring Boot project, one base and one registry, each through its Maven plugin.

readonly JIB_VERSION=3.5.2
readonly JIB_RACES=('Maven plugin, first build' 'Maven plugin, one changed class' 'Maven plugin, one upgraded library')

# The corpus's Spring Boot application, with the actuator and one more library, and with both plugins.
jib_project() {
    local project=$WORK/project version
    version=$("$ARCHITECT" --version | cut -d' ' -f2)
    cp -R "$ROOT/testdata/applications/boot" "$project"
    cp "$ROOT/testdata/applications/Facts.java" "$project/src/main/java/no/example/shop"
    cat >"$project/pom.xml" <<END
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-parent</artifactId><version>3.5.16</version>
    <relativePath/>
  </parent>
  <groupId>no.example</groupId><artifactId>shop</artifactId><version>1.0.0-SNAPSHOT</version>
  <dependencies>
    <dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-web</artifactId></dependency>
    <dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-actuator</artifactId></dependency>
    <dependency><groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>\${library}</version></dependency>
  </dependencies>
  <pluginRepositories>
    <pluginRepository><id>bench</id><url>file:$CACHE/plugins</url></pluginRepository>
  </pluginRepositories>
  <build><plugins>
    <plugin><groupId>architect</groupId><artifactId>architect-maven-plugin</artifactId><version>$version</version></plugin>
    <plugin><groupId>com.google.cloud.tools</groupId><artifactId>jib-maven-plugin</artifactId><version>$JIB_VERSION</version></plugin>
  </plugins></build>
</project>
END
}

# maven_image Architect|Jib LIBRARY_VERSION: each line of the log starts with the milliseconds since Maven's start.
maven_image() {
    local base=$REGISTRY/library/temurin:21 output=$REGISTRY/shop/orders goal
    case $1 in
    Architect) goal=(architect:push "-Darchitect.from=$base" "-Darchitect.output=$output" "-Darchitect.executable=$ARCHITECT") ;;
    Jib)
        goal=(jib:build "-Djib.from.image=$base" "-Djib.to.image=$output" -Djib.allowInsecureRegistries=true
            -Djib.disableUpdateChecks=true -Djib.console=plain
            "-Djib.baseImageCache=$WORK/caches/jib-base" "-Djib.applicationCache=$WORK/caches/jib-application")
        ;;
    esac
    XDG_CACHE_HOME=$WORK/caches XDG_CONFIG_HOME=$WORK/caches mvn --batch-mode --file "$WORK/project" \
        "-Dmaven.repo.local=$CACHE/m2" -Dorg.slf4j.simpleLogger.showDateTime=true "-Dlibrary=$2" compile "${goal[@]}"
}

# measure_image_step RACE LABEL STATE LIBRARY_VERSION: also notes the time from the goal's start to the end of the build.
measure_image_step() {
    measure "$1" "$2" "$3" maven_image "$2" "$4"
    awk -v race="$1" -v label="$2" -v OFS='\t' '
        / --- (architect|jib)[:-]/ { start = $1 }
        /BUILD SUCCESS/ { print race, label, "step", ($1 - start) / 1000 }' "$WORK/output.log" >>"$SAMPLES"
}

case_jib() {
    local round label race ours theirs source=$WORK/project/src/main/java/no/example/shop/Shop.java
    quietly "$ROOT/plugins/build.sh" "$CACHE/plugins"
    rm -rf "$CACHE/m2/architect"
    jib_project
    # As a public base, it has no findings attached, so Architect must read it.
    restore_state empty
    quietly "$ROOT/testdata/java/temurin/assemble.sh" "$TOOLS/jdk-21/lib/jvm" "$WORK/temurin"
    quietly skopeo copy --dest-tls-verify=false "oci:$WORK/temurin:1" "docker://$REGISTRY/library/temurin:21"
    save_state temurin
    # Maven's downloads are no part of the race.
    quietly maven_image Architect 3.17.0
    quietly maven_image Jib 3.18.0
    distance far
    for ((round = 1; round <= ROUNDS; round++)); do
        for label in Architect Jib; do
            rm -rf "$WORK/caches"
            measure_image_step "${JIB_RACES[0]}" "$label" temurin 3.17.0
            sed -i 's/greeting: /&!/' "$source"
            measure_image_step "${JIB_RACES[1]}" "$label" - 3.17.0
            measure_image_step "${JIB_RACES[2]}" "$label" - 3.18.0
        done
    done
    for race in "${JIB_RACES[@]}"; do
        ours=$(median "$race" Architect step) theirs=$(median "$race" Jib step)
        row "$race" "$ours s ($ROUNDS)" "Jib $theirs s ($ROUNDS)" "$(calculate "$theirs / $ours" %.2f)× as fast"
        row "$race: uploaded" "$(megabytes "$(median "$race" Architect uploaded)")" "Jib $(megabytes "$(median "$race" Jib uploaded)")"
    done
    chart "${JIB_RACES[1]}" step Architect Jib
}
