//! Where no archive can be made, the build says why and tags nothing.

use super::*;

#[test]
fn what_cannot_have_an_archive_is_refused_with_the_cause() {
    let refused = |base: Base, bundle: Vec<u8>, flags: &[&str], cause: &str| {
        let offline = Offline::on(&base);
        offline
            .build(&bundle)
            .args(["--cds", "--start-check=off"])
            .args(flags)
            .fails(2, &[cause, "or leave out --cds"]);
        assert_eq!(offline.output.tags(), [""; 0]);
    };
    let (base, java) = (|| Base::new("1"), || Bundle::java("orders", "1.2.3").zip());
    let runnable = |manifest: &str, class: &str| {
        let manifest = format!("{manifest}\n");
        bundle::zip([
            ("META-INF/MANIFEST.MF", 0o644, manifest.as_bytes()),
            (class, 0o644, b"\xca\xfe\xba\xbe\0\0\0\x34"),
            ("BOOT-INF/classes/A.class", 0o644, b"\xca\xfe\xba\xbe\0\0\0\x34"),
        ])
    };
    let launcher = "org/springframework/boot/loader/launch/PropertiesLauncher";
    let boot = format!("Main-Class: {}\nStart-Class: A\nSpring-Boot-Lib: BOOT-INF/lib/", launcher.replace('/', "."));
    let tomcat = base().config(|it| it["config"]["Env"].as_array_mut().unwrap().push(json!("CATALINA_HOME=/tomcat")));
    let scripted = Bundle::empty("orders-1.2.3").metadata(&json!({})).file("bin/start", "#!/bin/sh\n");
    refused(base(), samples::web().tgz(), &[], "no Java application");
    refused(base(), scripted.zip(), &[], "bin/start chooses the class path");
    refused(base(), runnable(&boot, &format!("{launcher}.class")), &[], "PropertiesLauncher loads the classes");
    refused(tomcat, jar(&[("WEB-INF/web.xml", b"<web-app/>")]), &[], "Tomcat loads");
    refused(base(), java(), &["--jvm-opts=-Xshare:off"], "-Xshare:off");
    refused(base().platforms(&["linux/amd64", "linux/arm64"]), java(), &["--platform=all"], "fits one platform");
    refused(base().platforms(&["linux/s390x"]), java(), &[], "it is for linux/s390x and this is linux/");
    refused(base().bare(), java(), &[], "the base has no java");
}

#[test]
fn a_class_path_that_no_archive_can_follow_is_refused_with_the_cause() {
    let offline = on_wingnut();
    let dir = &offline.dir;
    let sources = [dir.write("Old.java", "class Old {}"), dir.write("Main.java", "class Main extends Old {}")];
    output_of(tool("javac").args(sources));
    let class = |name: &str| fs::read(dir.path(name)).unwrap();
    let library = jar(&[("Old.class", &class("Old.class"))]);
    dir.write("app/lib/old.jar", &library);
    dir.write("app/conf/settings", "a=b");
    patch(&offline.base, "1.0.1", &bundle::tar([("opt/old.jar", 0o644, &library[..])]), &[]);
    for (class_path, cause) in
        [("../../opt/old.jar", "leads to /opt/old.jar"), ("conf/ lib/old.jar", "Put the directory last")]
    {
        let manifest = format!("Main-Class: Main\nClass-Path: {class_path}\n");
        let main = bundle::zip([
            ("META-INF/MANIFEST.MF", 0o644, manifest.as_bytes()),
            ("Main.class", 0o644, &class("Main.class")),
        ]);
        let places = ["--from", &offline.base.at("1"), "--output", &offline.output.name];
        architect(["build", "--cds", "-f", &dir.write("app/app-1.0.0.jar", main)]).args(places).fails(2, &[cause]);
    }
    assert_eq!(offline.output.tags(), [""; 0]);
}
