//! Small servers on loopback: canned replies, with or without TLS, and proxies.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use testbed::Identity;

pub const VERSION: &str = r#"{"gitVersion": "v1.34.0"}"#;

pub struct Server {
    pub url: String,
    heard: Heard,
}

type Heard = Arc<Mutex<Vec<String>>>;

impl Server {
    fn start(scheme: &str, serve: impl Fn(TcpStream, &Heard) -> io::Result<()> + Send + Sync + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { url: format!("{scheme}://{}", listener.local_addr().unwrap()), heard: Heard::default() };
        let (serve, heard) = (Arc::new(serve), server.heard.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (serve, heard) = (serve.clone(), heard.clone());
                thread::spawn(move || serve(stream, &heard));
            }
        });
        server
    }

    /// The head of each request so far.
    pub fn heard(&self) -> Vec<String> {
        self.heard.lock().unwrap().clone()
    }

    /// Answers each path with a status and a body.
    pub fn http(reply: impl Fn(&str) -> (u16, String) + Send + Sync + 'static) -> Server {
        Server::start("http", move |stream, heard| answer(stream, heard, &reply))
    }

    /// Answers everything with a 307 to the same path at `target`.
    pub fn redirect(identity: &Identity, target: &str) -> Server {
        let target = target.to_owned();
        Server::secure(identity, move |path| match path.strip_prefix("/moved") {
            Some(_) => (200, VERSION.into()),
            None => (307, format!("{target}{path}")),
        })
    }

    /// Answers everything as `/version`.
    pub fn https(identity: &Identity) -> Server {
        Server::secure(identity, |_| (200, VERSION.into()))
    }

    fn secure(identity: &Identity, reply: impl Fn(&str) -> (u16, String) + Send + Sync + 'static) -> Server {
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let chain = vec![CertificateDer::from_pem_slice(identity.certificate.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
        let certified = CertifiedKey::new(chain, crypto.key_provider.load_private_key(key).unwrap());
        let config = ServerConfig::builder_with_provider(crypto).with_safe_default_protocol_versions().unwrap();
        let config = config.with_no_client_auth().with_cert_resolver(Arc::new(SingleCertAndKey::from(certified)));
        let config = Arc::new(config);
        Server::start("https", move |stream, heard| {
            let stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
            answer(stream, heard, &reply)
        })
    }

    /// Accepts connections and never answers.
    pub fn silent(scheme: &str) -> Server {
        Server::start(scheme, |mut stream, _| io::copy(&mut stream, &mut io::sink()).map(drop))
    }

    /// Leads to `upstream` whatever is asked for, so a made-up host name can be reached only through it.
    pub fn connect_proxy(upstream: &str) -> Server {
        let upstream = upstream.to_owned();
        Server::start("http", move |mut stream, heard| {
            let head = read_head(&mut stream)?;
            heard.lock().unwrap().push(head);
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            splice(stream, &upstream)
        })
    }

    /// As [`Server::connect_proxy`]. Hears the host name that is asked for.
    pub fn socks_proxy(upstream: &str) -> Server {
        let upstream = upstream.to_owned();
        Server::start("socks5", move |mut stream, heard| {
            let method_count = read_bytes(&mut stream, 2)?[1];
            if !read_bytes(&mut stream, method_count)?.contains(&0) {
                return stream.write_all(&[5, 0xff]);
            }
            stream.write_all(&[5, 0])?;
            let name_length = read_bytes(&mut stream, 5)?[4];
            let name = read_bytes(&mut stream, name_length)?;
            let _port = read_bytes(&mut stream, 2)?;
            heard.lock().unwrap().push(String::from_utf8(name).unwrap());
            stream.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0])?;
            splice(stream, &upstream)
        })
    }
}

fn answer(mut stream: impl Read + Write, heard: &Heard, reply: &impl Fn(&str) -> (u16, String)) -> io::Result<()> {
    let head = read_head(&mut stream)?;
    let (status, body) = reply(head.split(' ').nth(1).unwrap());
    heard.lock().unwrap().push(head);
    let location = if status == 307 { format!("Location: {body}\r\n") } else { String::new() };
    write!(
        stream,
        "HTTP/1.1 {status} Canned\r\n{location}Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )?;
    stream.flush()?;
    // Closing with a request's body unread would reset the connection.
    io::copy(&mut stream, &mut io::sink()).map(drop)
}

fn read_head(stream: &mut impl Read) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.extend(read_bytes(stream, 1)?);
    }
    Ok(String::from_utf8(head).unwrap())
}

fn read_bytes(stream: &mut impl Read, count: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count.into()];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn splice(client: TcpStream, upstream_url: &str) -> io::Result<()> {
    let server = TcpStream::connect(upstream_url.trim_start_matches("https://"))?;
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Both)
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(&server, &client));
        pump(&client, &server)
    })
}
