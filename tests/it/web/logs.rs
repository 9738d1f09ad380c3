//! nginx's logs as files.

use super::wrench::{SAMPLE, Site};
use crate::support::*;
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn logs_also_go_to_files_that_keep_one_older_part() {
    for user in ["--user=1234:0", "--user=0"] {
        let dir = Scratch::new();
        let logs = dir.dir("logs");
        fs::set_permissions(&logs, fs::Permissions::from_mode(0o775)).unwrap();
        // The last run left it almost full.
        let left = dir.write("logs/nginx.access", ("x".repeat(1023) + "\n").repeat(10 * 1024 - 8));
        fs::set_permissions(left, fs::Permissions::from_mode(0o664)).unwrap();
        dir.write("logs/nginx.1.access", "older");
        let nginx = SAMPLE.run().flag(user).flag(format!("--volume={logs}:/u01/logs"));
        let mut site = Site::start(nginx.env("NGINX_LOG_STRATEGY", "file"));
        let holds = |name: &str, text: &str| {
            fs::read_to_string(format!("{logs}/{name}")).is_ok_and(|log| log.contains(text)).then_some(())
        };

        assert_eq!(site.get("/api/down").status, 502);
        wait_for("the error in its file", || holds("nginx.log", "Connection refused"));
        site.get(&format!("/shop/filler?{}", "x".repeat(9000)));
        wait_for("the full file to be put aside", || holds("nginx.1.access", "GET /shop/filler"));
        wait_for("a new file", || {
            site.get("/shop/later");
            holds("nginx.access", "GET /shop/later")
        });
        assert_eq!(fs::read_dir(&logs).unwrap().count(), 3);
        site.container.wait_for_output("GET /shop/later");
        let ended = site.container.stop().ok();
        assert!(!ended.stdout.contains("[alert]") && ended.stderr.is_empty(), "{}", ended.stderr);
    }
}

#[test]
fn nginx_starts_without_the_files_and_says_why() {
    for (strategy, cause) in [("file", "cannot write in /u01/logs"), ("splunk", "NGINX_LOG_STRATEGY")] {
        Site::start(SAMPLE.run().env("NGINX_LOG_STRATEGY", strategy)).container.wait_for_output(cause);
    }
}
