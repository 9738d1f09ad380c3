//! Whatever goes wrong, no wrong image and no wrong tag is published.

mod disk;
mod process;
mod races;
mod reading;
mod requests;

#[test]
#[should_panic(expected = "never fired")]
fn a_fault_that_never_fires_fails_its_test() {
    let world = crate::support::World::new();
    world.registry_proxy.on("DELETE", "/manifests/", |request, upstream| upstream.pass(&request));
    world.release("1.0.0").ok();
}
