//! Plain WARs. `real` runs one.

use super::*;

fn tomcat(version: &str, variables: &'static [&str]) -> Base {
    Base::new(version)
        .config(|config| config["config"]["Env"].as_array_mut().unwrap().extend(variables.iter().map(|&it| it.into())))
}

fn war(java: u8) -> Vec<u8> {
    archive(
        "",
        &[
            ("WEB-INF/classes/a/Servlet.class", &class(java)),
            ("WEB-INF/lib/util-1.0.jar", &jar(&[])),
            ("index.html", b""),
        ],
    )
}

#[test]
fn a_war_is_the_root_application_of_the_bases_tomcat_and_stays_in_it() {
    let offline = Offline::on(&tomcat("1", &["CATALINA_HOME=/opt/tomcat/", "CATALINA_BASE=/srv/shop"]));
    offline.build(&war(25)).fails(2, &["webapp/WEB-INF/classes/ is compiled for Java 25"]);
    let image = offline.image_of(&war(17));
    assert_eq!(image.file("/srv/shop/webapps/ROOT").link.unwrap(), "/u01/application/webapp");
    assert_eq!(class_path(&image), "/opt/tomcat/bin/bootstrap.jar:/opt/tomcat/bin/tomcat-juli.jar");
    let layers = image.record()["layers"].as_array().unwrap().clone();
    let libraries = layers.iter().find(|layer| layer["name"].as_str().unwrap().starts_with("dependencies")).unwrap();
    assert!(
        image
            .entries(libraries["digest"].as_str().unwrap())
            .iter()
            .any(|it| it.path.ends_with("WEB-INF/lib/util-1.0.jar"))
    );

    let before = offline.output.state();
    tomcat("2", &["CATALINA_HOME=/opt/tomcat"]).publish(&offline.base, "1");
    let refused = architect(["rebase", &offline.output.at("1")]).run();
    assert!(refused.status != Some(0) && refused.to_string().contains("another CATALINA_HOME"), "{refused}");
    assert_eq!(offline.output.state(), before);
    tomcat("3", &["CATALINA_HOME=/opt/tomcat", "CATALINA_BASE=/srv/shop"]).publish(&offline.base, "1");
    architect(["rebase", "--refresh", "--builder-version=2", &offline.output.at("1")]).ok();
    assert!(offline.output.image("1").file("/srv/shop/webapps/ROOT").link.is_some());
}

#[test]
fn a_war_is_refused_on_a_base_without_tomcat() {
    let offline = Offline::new();
    offline.build(&war(17)).fails(2, &["sets no CATALINA_HOME", "tomcat:10.1-jre17"]);
    let file = offline.dir.write("shop.war", war(17));
    architect(["check", &file]).ok();
    assert!(
        architect(["check", &file, "--from", &offline.base.at("1")]).fails(2, &[]).stdout.contains("CATALINA_HOME")
    );
}
