//! One bundle of each kind that fills every layer. `testdata/pinned` holds their images, so an edit here changes it.

use super::wingnut::source;
use super::{Bundle, jar, noise};
use serde_json::json;

/// A certificate whose bytes are the same in every run.
pub fn certificate() -> String {
    source("testdata/example-ca.pem")
}

/// Text that deflates to many blocks.
fn table(rows: usize) -> String {
    noise("table", rows * 4)
        .chunks(4)
        .enumerate()
        .map(|(row, key)| format!("{row};{};på lager\n", hex::encode(key)))
        .collect()
}

pub fn java(version: &str) -> Bundle {
    let pom = b"groupId=com.google.guava\nartifactId=guava\nversion=33.0.0-jre\n";
    Bundle::java("orders", version)
        .metadata(&json!({
            "docker": {"maintainer": "Team <team@example.org>", "labels": {"io.k8s.description": "Ordrer på \"nett\""}},
            "java": {"mainClass": "no.example.Main", "jvmOpts": "-Dname='two words'", "applicationArgs": "--port 8080"},
            "openshift": {"readinessUrl": "/health", "readinessOnManagementPort": true},
        }))
        .file("lib/guava-33.0.0-jre.jar", jar(&[("META-INF/maven/com.google.guava/guava/pom.properties", pom)]))
        .library("jackson-core-2.17.0", 40_000)
        .library("slf4j-api-2.0.12", 9_000)
        .library("spring-core-6.1.5", 150_000)
        .library("billing-client-2.0-SNAPSHOT", 6_000)
        .file("data/stock.csv", table(30_000))
        .file(&format!("data/{}.txt", "å".repeat(60)), "a name too long for a plain tar header")
        .file("data/empty", "")
        .file_with_mode("bin/migrate", 0o755, "#!/bin/sh\n")
}

pub fn web() -> Bundle {
    Bundle::empty("package")
        .metadata(&json!({
            "docker": {"maintainer": "Storefront <storefront@example.org>"},
            "web": {
                "webapp": {"content": "build", "path": "/shop", "headers": {"X-Frame-Options": "DENY", "Cache-Control": "max-age=3600"}},
                "nodejs": {"main": "server/main.js", "overrides": {"client_max_body_size": "2m"}},
                "gzip": {"use_static": "on"},
                "locations": {"index.html": {"headers": {"Cache-Control": "no-cache"}}},
                "exclude": ["/shop/internal/"],
            },
        }))
        .file("package.json", r#"{"name":"storefront","version":"1.2.3"}"#)
        .file("build/index.html", "<h1>Shop</h1>\n")
        .file("build/stock.csv", table(8_000))
        .file("build/logo.png", noise("logo", 20_000))
        .file("server/main.js", "require('express');\n")
        .file("node_modules/express/package.json", r#"{"name":"express","version":"4.18.2"}"#)
        .file("node_modules/express/index.js", table(500))
        .file_with_mode("node_modules/express/bin/express", 0o755, "#!/usr/bin/env node\n")
}

pub fn doozer() -> Bundle {
    Bundle::empty("report")
        .metadata(&json!({
            "docker": {"maintainer": "Tools <tools@example.org>"},
            "doozer": {
                "srcPath": "out/", "fileName": "report", "destPath": "/opt/tools", "destFilename": "main",
                "entrypoint": "/opt/tools/main", "cmdScript": "--title 'two words'",
            },
        }))
        .file("out/report", format!("#!/bin/sh\ncat <<END\n{}END\n", table(1_000)))
}
