//! A private certificate authority and the certificates it signs, made with `openssl`.

use super::tools::{Scratch, output_of, tool};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use std::sync::{Arc, LazyLock};

pub const LOOPBACK: &str = "DNS:localhost,IP:127.0.0.1";

/// The authority behind every TLS server of the tests.
pub static CA: LazyLock<Identity> = LazyLock::new(|| Identity::authority("Example Company CA"));
/// Valid for `localhost`, `127.0.0.1`, and names under `corp.example` that tests reach through their own proxy.
pub static SERVER: LazyLock<Identity> = LazyLock::new(|| CA.issue(&format!("{LOOPBACK},DNS:*.corp.example")));

/// A certificate and its key, in PEM.
pub struct Identity {
    pub cert: String,
    pub key: String,
}

const P256: [&str; 4] = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"];
const IS_CA: &str = "basicConstraints=critical,CA:TRUE";

impl Identity {
    pub fn authority(name: &str) -> Self {
        Self::make(name, &P256, &[IS_CA, "keyUsage=keyCertSign,cRLSign"])
    }

    /// What `openssl req -x509` makes by default: a server certificate that calls itself an authority.
    pub fn self_signed(names: &str) -> Self {
        Self::make("server", &P256, &[IS_CA, &format!("subjectAltName={names}")])
    }

    pub fn rsa(name: &str) -> Self {
        Self::make(name, &["-newkey", "rsa:2048"], &[IS_CA])
    }

    /// A server certificate for `names`, such as [`LOOPBACK`].
    pub fn issue(&self, names: &str) -> Self {
        let dir = Scratch::new();
        let (cert, key) = self.write(&dir, "ca");
        let options = [&P256[..], &["-CA", &cert, "-CAkey", &key]].concat();
        Self::make("server", &options, &["basicConstraints=CA:FALSE", &format!("subjectAltName={names}")])
    }

    fn make(name: &str, options: &[&str], extensions: &[&str]) -> Self {
        let dir = Scratch::new();
        let config = dir.write("config", "[req]\ndistinguished_name=name\n[name]\n");
        let mut openssl = tool("openssl");
        openssl.args(["req", "-x509", "-nodes", "-days", "30", "-config", &config, "-subj", &format!("/CN={name}")]);
        openssl.args(options).args(["-keyout", &dir.path("key"), "-out", &dir.path("cert")]);
        output_of(openssl.args(extensions.iter().flat_map(|extension| ["-addext", extension])));
        Self { cert: dir.read("cert"), key: dir.read("key") }
    }

    /// Writes `<name>.crt` and `<name>.key`, and gives their paths.
    pub fn write(&self, dir: &Scratch, name: &str) -> (String, String) {
        (dir.write(&format!("{name}.crt"), &self.cert), dir.write(&format!("{name}.key"), &self.key))
    }

    pub fn cert_der(&self) -> CertificateDer<'static> {
        CertificateDer::from_pem_slice(self.cert.as_bytes()).unwrap()
    }

    pub fn key_der(&self) -> PrivateKeyDer<'static> {
        PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap()
    }

    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which no test needs")]
    pub(super) fn server_config(&self) -> Arc<rustls::ServerConfig> {
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = builder.unwrap().with_no_client_auth().with_single_cert(vec![self.cert_der()], self.key_der());
        Arc::new(config.unwrap())
    }
}
