//! The kubeconfig's `oidc` auth-provider: an id token, and its renewal at the issuer.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Method, Request};
use http_body_util::{BodyExt, Full, Limited};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::config::{Endpoint, Trust};
use crate::redirect::{MOST_REDIRECTS, is_same_origin, redirected};
use crate::rewrite::replace_tokens;
use crate::target::escape;
use crate::transport::{Dialer, classify};
use crate::{AmbientProxy, Error, Timeouts};

/// A token that ends within this counts as expired.
const MARGIN: Duration = Duration::from_secs(10);
const LARGEST_REPLY: usize = 1 << 20;

pub(crate) struct Oidc {
    pub issuer: String,
    /// PEM.
    pub authority: Option<Vec<u8>>,
    pub ambient_proxy: AmbientProxy,
    /// Its id and its secret.
    pub client: [String; 2],
    pub tokens: Mutex<Tokens>,
    pub file: PathBuf,
}

#[derive(Clone)]
pub(crate) struct Tokens {
    pub id: Option<String>,
    pub refresh: Option<String>,
}

fn expiry(token: &str) -> Option<SystemTime> {
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
    UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(claims["exp"].as_f64()?).ok()?.saturating_sub(MARGIN))
}

fn accepted(reply: http::Response<Value>) -> Result<Value, String> {
    if reply.status().is_success() {
        return Ok(reply.into_body());
    }
    Err(format!(
        "it answered {} {}. Sign in again.",
        reply.status(),
        reply.body()["error"].as_str().unwrap_or_default()
    ))
}

impl Oidc {
    /// The id token, and when to ask again.
    pub async fn token(&self) -> Result<(String, Option<SystemTime>), Error> {
        let mut tokens = self.tokens.lock().await;
        let is_current = |token: &str| expiry(token).is_none_or(|ends| SystemTime::now() < ends);
        if let Some(refresh) = tokens.refresh.clone().filter(|_| !tokens.id.as_deref().is_some_and(is_current)) {
            let renewed = self.renew(refresh).await.map_err(|why| {
                Error::Config(format!("The kubeconfig's OIDC token could not be renewed at {}: {why}", self.issuer))
            })?;
            self.store(&tokens, &renewed).await;
            *tokens = renewed;
        }
        let missing =
            || Error::Config("The kubeconfig's oidc auth-provider has no id-token and no refresh-token.".into());
        let token = tokens.id.clone().ok_or_else(missing)?;
        let ends = expiry(&token).filter(|ends| SystemTime::now() < *ends);
        Ok((token, ends))
    }

    async fn renew(&self, refresh: String) -> Result<Tokens, String> {
        let about = format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/'));
        let about = self.ask(Request::get(about), String::new()).await?;
        let endpoint = about["token_endpoint"].as_str().ok_or("it names no token_endpoint.")?;
        let [id, secret] = self.client.each_ref().map(|text| escape(text).to_string());
        let post = || Request::post(endpoint).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let grant = format!("grant_type=refresh_token&refresh_token={}", escape(&refresh));
        // Issuers differ in where they want the client's credentials, and client-go tries both in this order.
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{id}:{secret}")));
        let reply = match self.ask(post().header(AUTHORIZATION, basic), grant.clone()).await {
            Ok(reply) => reply,
            Err(_) if secret.is_empty() => self.ask(post(), format!("{grant}&client_id={id}")).await?,
            Err(_) => self.ask(post(), format!("{grant}&client_id={id}&client_secret={secret}")).await?,
        };
        let text = |name: &str| reply[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let id = text("id_token").ok_or("its reply has no id_token.")?;
        Ok(Tokens { id: Some(id), refresh: text("refresh_token").or(Some(refresh)) })
    }

    /// A refresh token follows no redirect to another host.
    async fn ask(&self, request: http::request::Builder, body: String) -> Result<Value, String> {
        const NO_URL: &str = "its address is not a URL.";
        let mut request = request.body(Full::from(body)).map_err(|_| NO_URL)?;
        for _ in 0..MOST_REDIRECTS {
            let (url, reply) = (request.uri().to_string(), self.exchange(request.clone()).await?);
            let is_safe = |next: &String| request.method() == Method::GET || is_same_origin(&url, next);
            match redirected(request.method(), &url, &reply).filter(is_safe) {
                Some(next) => *request.uri_mut() = next.parse().map_err(|_| NO_URL)?,
                None => return accepted(reply),
            }
        }
        Err("it redirects without end.".into())
    }

    async fn exchange(&self, request: Request<Full<Bytes>>) -> Result<http::Response<Value>, String> {
        let (server, timeouts) = (request.uri().to_string(), Timeouts::default());
        let trust = self.authority.clone().map_or(Trust::System, Trust::Authority);
        let ambient_proxy = self.ambient_proxy.clone();
        let endpoint = Endpoint { server, trust, tls_server_name: None, proxy_url: None, ambient_proxy, timeouts };
        let pool = Dialer::new(&endpoint).and_then(|dialer| dialer.pool(None)).map_err(|error| error.to_string())?;
        let exchange = async {
            let (head, body) = match pool.request(request).await {
                Ok(response) => response.into_parts(),
                Err(error) => {
                    return Err(classify(&error, error.is_connect(), &endpoint.server, timeouts.connect).to_string());
                }
            };
            let body = Limited::new(body, LARGEST_REPLY).collect().await.map_err(|error| format!("{error}."))?;
            Ok(http::Response::from_parts(head, serde_json::from_slice(&body.to_bytes()).unwrap_or_default()))
        };
        timeout(timeouts.reply, exchange).await.map_err(|_| "it did not answer.")?
    }

    /// An issuer may take each refresh token once, so the next process needs the new one.
    async fn store(&self, old: &Tokens, new: &Tokens) {
        let pairs = [old.id.clone().zip(new.id.clone()), old.refresh.clone().zip(new.refresh.clone())];
        let (file, pairs) = (self.file.clone(), Vec::from_iter(pairs.into_iter().flatten()));
        let stored = spawn_blocking(move || replace_tokens(&file, &pairs)).await.unwrap_or_else(|it| Err(it.into()));
        if let Err(error) = stored {
            log::warn!("the renewed OIDC token could not be stored in {}: {error}", self.file.display());
        }
    }
}
