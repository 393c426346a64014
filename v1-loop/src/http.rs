//! One POST, with the settings that real networks need. Not about agents: skip it on a first read.

use std::net::IpAddr;
use std::time::Duration;

use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use crate::Result;

pub struct Endpoint {
    pub url: String,
    key: Option<String>,
    client: ureq::Agent,
}

impl Endpoint {
    pub fn new(url: String, key: Option<String>) -> Result<Endpoint> {
        if key.iter().any(|key| !key.is_ascii() || key.contains(char::is_control)) {
            return Err("OPENAI_API_KEY holds a line break or a non-ASCII character".into());
        }
        let client = client(&url).map_err(|error| format!("OPENAI_BASE_URL: {error}"))?;
        Ok(Endpoint { url, key, client })
    }

    pub fn post(&self, json: &str) -> Result<Response<String>> {
        let mut request = self.client.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let (head, mut body) = request.send(json)?.into_parts();
        Ok(Response::from_parts(head, String::from_utf8_lossy(&body.read_to_vec()?).into()))
    }
}

pub fn client(url: &str) -> Result<ureq::Agent> {
    let uri = url.parse::<Uri>().unwrap_or_default();
    let (Some("http" | "https"), Some(host)) = (uri.scheme_str(), uri.host()) else {
        return Err(format!("{url} is not an http:// or https:// address").into());
    };
    let loopback = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host.eq_ignore_ascii_case("localhost"),
    };
    let config = ureq::Agent::config_builder()
        .http_status_as_error(false) // The body of an error says what is wrong.
        .max_redirects(0) // A redirect would turn our POST into a GET.
        .proxy(ureq::Proxy::try_from_env().filter(|_| !loopback))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_global(Some(Duration::from_secs(600)));
    Ok(config.build().new_agent())
}
