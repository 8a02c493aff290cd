//! gRPC on one connection. On the wire a unary reply is a stream of one message, so every call takes the same path.

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;
use std::time::Instant;

use bytes::{Buf, BufMut};
use futures_util::stream::{self, BoxStream, StreamExt};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::codec::{EncodeBody, EncodeBuf, Encoder};
use tonic::metadata::GRPC_CONTENT_TYPE;

use crate::service::{Refusal, Service};

const MAX_MESSAGE_SIZE: usize = 256 << 20;

pub(super) trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

pub(super) struct Router {
    pub service: Service,
    pub shutdown: CancellationToken,
}

impl Router {
    pub async fn serve(self: Arc<Self>, connection: Box<dyn Connection>) {
        let handler = service_fn(move |request| self.clone().route(request));
        let mut server = http2::Builder::new(TokioExecutor::new());
        // The user's -parallelism is the only limit on calls in flight.
        server.max_concurrent_streams(None);
        if let Err(error) = server.serve_connection(TokioIo::new(connection), handler).await {
            log::debug!("the connection to the CLI ended: {error}");
        }
    }

    async fn route(
        self: Arc<Self>,
        request: hyper::Request<Incoming>,
    ) -> Result<hyper::Response<tonic::body::Body>, Infallible> {
        let path = request.uri().path();
        if let Some(method) = path.strip_prefix("/tfplugin6.Provider/") {
            let method = method.to_owned();
            let replies = match message(request.into_body()).await {
                Ok(message) => self.answer(method, message),
                Err(status) => return Ok(status.into_http()),
            };
            let body = EncodeBody::new_server(Verbatim, replies, None, Default::default(), Some(MAX_MESSAGE_SIZE));
            let mut response = hyper::Response::new(tonic::body::Body::new(body));
            response.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
            return Ok(response);
        }
        // The CLI takes our exit as the answer to this, and does without go-plugin's stdio and broker services.
        if path == "/plugin.GRPCController/Shutdown" {
            self.shutdown.cancel();
        }
        Ok(Status::unimplemented("no such service").into_http())
    }

    fn answer(
        self: Arc<Self>,
        method: String,
        message: impl Buf + Send + 'static,
    ) -> BoxStream<'static, Result<Vec<u8>, Status>> {
        let (sender, mut replies) = mpsc::channel(1);
        // Its own task, so that a write to the cluster is not dropped halfway if the CLI abandons the call.
        let answering = tokio::spawn(async move {
            let started = Instant::now();
            let outcome = self.service.answer(&method, message, &sender).await;
            log::trace!("{method} took {:.1?}", started.elapsed());
            outcome
        });
        let failure = stream::once(answering).filter_map(|outcome| {
            ready(match outcome {
                Ok(Ok(())) => None,
                Ok(Err(Refusal::UnknownMethod)) => Some(Err(Status::unimplemented("no such method"))),
                Ok(Err(Refusal::MalformedRequest)) => Some(Err(Status::invalid_argument("the request is malformed"))),
                Err(_) => Some(Err(Status::internal("the provider hit an internal error"))),
            })
        });
        let replies = stream::poll_fn(move |context| replies.poll_recv(context)).map(Ok);
        replies.chain(failure).boxed()
    }
}

/// A request's one message, in the frames that it came in. They are freed as it is decoded, and each of its values then
/// on its own. One buffer for all would stay until the last, and a plan has a large configuration three times over.
async fn message(body: Incoming) -> Result<impl Buf + Send + 'static, Status> {
    const HEADER_SIZE: usize = 5;
    let frames = Limited::new(body, HEADER_SIZE + MAX_MESSAGE_SIZE).collect().await;
    let mut message =
        frames.map_err(|error| Status::out_of_range(format!("the request cannot be read: {error}")))?.aggregate();
    match (message.try_get_u8(), message.try_get_u32()) {
        (Ok(0), Ok(length)) if length as usize == message.remaining() => Ok(message),
        _ => Err(Status::invalid_argument("the request is not one uncompressed message")),
    }
}

/// Passes replies through as bytes: the service knows which type each method gives.
struct Verbatim;

impl Encoder for Verbatim {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, message: Vec<u8>, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put_slice(&message);
        Ok(())
    }
}
