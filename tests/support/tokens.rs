//! The token service of Docker's protocol, which `docker-registry` leaves to others.

use super::http::{Request, Response};
use super::pki::Identity;
use super::registry::Login;
use base64::prelude::*;
use serde_json::{Value, json};
use std::sync::LazyLock;

pub const SERVICE: &str = "test-registry";
pub const ISSUER: &str = "test-issuer";
/// An identity token that stands for [`Login::PUSH`].
pub const REFRESH_TOKEN: &str = "refresh-s3cret";

pub static SIGNER: LazyLock<Identity> = LazyLock::new(|| Identity::rsa(ISSUER));

/// Like real services, it answers 200 to a known login and leaves out of the token whatever that login may not do.
pub fn answer(request: &Request) -> Response {
    let presents = |login: &Login| request.headers.get("authorization") == Some(&login.header());
    let login = if request.method == "POST" {
        let is_valid =
            request.params("grant_type") == ["refresh_token"] && request.params("refresh_token") == [REFRESH_TOKEN];
        is_valid.then_some(Login::PUSH)
    } else {
        Login::ALL.into_iter().find(presents)
    };
    if login.is_none() && (request.method == "POST" || request.headers.get("authorization").is_some()) {
        return Response::error(401, "UNAUTHORIZED", "incorrect user name or password");
    }
    let scopes = request.params("scope").join(" ");
    let access = scopes.split_whitespace().filter_map(|scope| {
        if scope == "registry:catalog:*" && login == Some(Login::PUSH) {
            return Some(json!({"type": "registry", "name": "catalog", "actions": ["*"]}));
        }
        let (name, actions) = scope.strip_prefix("repository:")?.rsplit_once(':')?;
        let granted: Vec<_> = actions.split(',').filter(|action| allows(login, action, name)).collect();
        Some(json!({"type": "repository", "name": name, "actions": granted}))
    });
    let field = if request.method == "POST" { "access_token" } else { "token" };
    Response::new(200).json(&json!({field: sign(access.collect(), 3600), "expires_in": 3600}))
}

fn allows(login: Option<Login>, action: &str, repository: &str) -> bool {
    match login {
        Some(Login::PUSH) => true,
        Some(Login::PULL) => action == "pull",
        Some(Login::TEAM) => repository.starts_with("shop/"),
        _ => action == "pull" && repository.starts_with("public/"),
    }
}

/// A well-signed token whose time ran out long ago.
pub fn expired() -> &'static str {
    static EXPIRED: LazyLock<String> = LazyLock::new(|| sign(Vec::new(), -3600));
    &EXPIRED
}

fn sign(access: Vec<Value>, seconds_left: i64) -> String {
    let now = jiff::Timestamp::now().as_second();
    let header = json!({"typ": "JWT", "alg": "RS256", "x5c": [BASE64_STANDARD.encode(SIGNER.cert_der())]});
    let claims = json!({
        "iss": ISSUER, "sub": "test", "aud": SERVICE, "nbf": 0, "iat": now, "exp": now + seconds_left, "access": access
    });
    let text = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let key = rustls::crypto::ring::sign::any_supported_type(&SIGNER.key_der()).unwrap();
    let signature = key.choose_scheme(&[rustls::SignatureScheme::RSA_PKCS1_SHA256]).unwrap().sign(text.as_bytes());
    format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature.unwrap()))
}
