//! Where an artifact's version comes from.

use super::*;

#[test]
fn the_name_goes_before_the_pom_and_the_manifest_and_a_librarys_version_never_counts() {
    let offline = Offline::new();
    let own = (
        "META-INF/maven/no.example/shop/pom.properties",
        &b"groupId=a.Main\r\nartifactId=shop\r\nversion=2.0.0\r\n"[..],
    );
    let library = ("META-INF/maven/com.google/guava/pom.properties", &b"artifactId=guava\nversion=33.0.0\n"[..]);
    let (stated, maven) = ("Implementation-Version: 3.0.0", "Created-By: Maven JAR Plugin 3.4.1");
    for (name, attributes, poms, expected) in [
        ("shop-1.0.0.jar", stated, &[own][..], Some("1.0.0")),
        ("shop-1.0.0-all.jar", "", &[], Some("1.0.0")),
        ("shop-3.0.0-linux.jar", stated, &[], Some("3.0.0")),
        ("shop-1.0.0-linux.jar", stated, &[], None),
        ("shop.jar", stated, &[library, own], Some("2.0.0")),
        ("app.jar", maven, &[own], Some("2.0.0")),
        ("app.jar", "Implementation-Title: shop", &[library, own], Some("2.0.0")),
        ("app.jar", stated, &[library], Some("3.0.0")),
        ("app.jar", maven, &[library], None),
        ("app.jar", &format!("{maven}\n{stated}"), &[own], Some("3.0.0")),
        ("app.jar", maven, &[library, own], None),
        ("app.jar", "Implementation-Version: unspecified", &[], None),
    ] {
        let build = offline.build_path(&offline.dir.write(name, runnable(attributes, poms))).arg("--dry-run");
        match expected {
            Some(version) => assert_eq!(build.json()["appVersion"], version, "{name} {attributes}"),
            None => drop(build.fails(2, &["--app-version"])),
        }
    }
    let given = offline.build_path(&offline.dir.path("shop-1.0.0.jar")).args(["--app-version", "4.0.0"]);
    assert_eq!(given.json()["appVersion"], "4.0.0");
}
