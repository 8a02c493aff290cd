//! Keeps the current credential, and renews it once for all callers when it expires or is refused.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;

use crate::Error;
use crate::cached::Cached;
use crate::config::{Config, Identity, Login, header_value, read_file};
use crate::transport::{Dialer, Pool};

/// The kubelet replaces a service account's token well before it expires.
const TOKEN_FILE_LIFETIME: Duration = Duration::from_secs(60);
const CERTIFICATE_FILE_LIFETIME: Duration = Duration::from_secs(300);

pub(crate) struct Credential {
    pub authorization: Option<HeaderValue>,
    /// Connections that present this credential's client certificate, if it has one.
    pub pool: Pool,
    expires: Option<SystemTime>,
}

pub(crate) struct Credentials {
    login: Login,
    identity_files: Option<[PathBuf; 2]>,
    dialer: Dialer,
    pool: Pool,
    current: Cached<Arc<Credential>>,
    /// What to tell a user whose credentials are refused.
    pub advice: &'static str,
}

impl Credentials {
    pub fn new(config: Config) -> Result<Credentials, Error> {
        let advice = match config.login {
            _ if !config.endpoint.is_encrypted() => "None are sent over plain HTTP: use an https:// address.",
            Login::None if config.identity.is_none() => "None are configured.",
            Login::Plugin(_) => "The credential plugin was run again, and its new credential was refused too.",
            _ => "They may have expired, or belong to another cluster.",
        };
        let dialer = Dialer::new(&config.endpoint)?;
        let pool = dialer.pool(config.identity.as_ref())?;
        Ok(Credentials {
            login: config.login,
            identity_files: config.identity_files,
            dialer,
            pool,
            current: Cached::default(),
            advice,
        })
    }

    pub fn is_renewable(&self) -> bool {
        matches!(self.login, Login::Plugin(_) | Login::TokenFile { .. } | Login::Oidc(_))
            || self.identity_files.is_some()
    }

    /// For a host that the server has redirected us to.
    pub fn anonymous(&self) -> Result<Credential, Error> {
        Ok(Credential { authorization: None, pool: self.dialer.pool(None)?, expires: None })
    }

    /// A credential that has not expired, other than the one that was `refused`.
    pub async fn current(&self, refused: Option<&Arc<Credential>>) -> Result<Arc<Credential>, Error> {
        let asked = SystemTime::now();
        let is_usable = |credential: &Arc<Credential>, _| {
            credential.expires.is_none_or(|expires| asked < expires)
                && refused.is_none_or(|refused| !Arc::ptr_eq(refused, credential))
        };
        self.current.get(is_usable, async { Box::pin(self.obtain()).await.map(Arc::new) }).await
    }

    async fn obtain(&self) -> Result<Credential, Error> {
        let mut credential = Credential { authorization: None, pool: self.pool.clone(), expires: None };
        if let Some([certificate, key]) = &self.identity_files {
            let (certificate, key) = (read_file("client certificate", certificate)?, read_file("client key", key)?);
            credential.pool = self.dialer.pool(Some(&Identity { certificate, key }))?;
            credential.expires = Some(SystemTime::now() + CERTIFICATE_FILE_LIFETIME);
        }
        match &self.login {
            Login::None => {}
            Login::Oidc(provider) => {
                let (token, expires) = provider.token().await?;
                credential.authorization = Some(bearer(&token)?);
                credential.expires = credential.expires.into_iter().chain(expires).min();
            }
            Login::Token(token) => credential.authorization = Some(bearer(token)?),
            Login::Basic { username, password } => {
                let encoded = BASE64_STANDARD.encode(format!("{username}:{password}"));
                credential.authorization = Some(authorization("Basic", &encoded)?);
            }
            Login::TokenFile { path, fallback } => {
                let token = read_token(path).or_else(|error| fallback.clone().ok_or(error))?;
                credential.authorization = Some(bearer(&token)?);
                credential.expires = Some(SystemTime::now() + TOKEN_FILE_LIFETIME);
            }
            Login::Plugin(plugin) => {
                let issued = plugin.run().await?;
                credential.authorization = issued.token.as_deref().map(bearer).transpose()?;
                // One that is born expired means that the clocks disagree. The server will say when it really ends.
                credential.expires = issued.expires.filter(|expires| *expires > SystemTime::now());
                if let Some(identity) = &issued.identity {
                    credential.pool = self.dialer.pool(Some(identity))?;
                }
            }
        }
        Ok(credential)
    }
}

fn read_token(path: &Path) -> Result<String, Error> {
    let unusable = |cause: &str| Error::File { what: "token file", path: path.to_owned(), cause: cause.into() };
    let token = String::from_utf8(read_file("token file", path)?).map_err(|_| unusable("it is not UTF-8 text"))?;
    if token.trim().is_empty() { Err(unusable("it is empty")) } else { Ok(token) }
}

fn bearer(token: &str) -> Result<HeaderValue, Error> {
    authorization("Bearer", token.trim())
}

fn authorization(scheme: &str, secret: &str) -> Result<HeaderValue, Error> {
    let mut value = header_value("token", &format!("{scheme} {secret}"))?;
    value.set_sensitive(true);
    Ok(value)
}
