//! Which cluster a URL means, and how to log in to it.

use std::{
    env, fmt,
    sync::{Arc, OnceLock},
};

use http::Uri;
use kube_client::{
    Config,
    config::{KubeConfigOptions, Kubeconfig, KubeconfigError},
};

use crate::store::{
    StoreResult,
    remote::{Failure, Url, bad_url},
};

#[derive(Clone)]
pub(crate) struct Cluster {
    /// Kubernetes's namespace, not snowmint's. It is safe in a path.
    pub(super) namespace: String,
    kubeconfig: Option<String>,
    context: Option<String>,
    /// The API server of the first connection.
    server: Arc<OnceLock<Uri>>,
}

impl Cluster {
    pub(super) fn parse(url: &str) -> StoreResult<Self> {
        let (_, mut url) = Url::parse(url, &["kubernetes"])?;
        let mut take = |name| url.take(name).filter(|value| !value.is_empty());
        let (kubeconfig, context) = (take("kubeconfig"), take("context"));
        url.allow_only(&[])?;
        let is_bare = url.user().is_none() && url.password().is_none() && url.path().is_empty();
        match url.hosts().as_deref() {
            Ok([(name, None)]) if is_bare && is_label(name) => {
                Ok(Self { namespace: name.clone(), kubeconfig, context, server: Arc::default() })
            }
            _ => Err(bad_url(
                "it must be kubernetes://NAMESPACE, with the name of a Kubernetes namespace: up to 63 small letters, digits and -",
            )),
        }
    }

    /// Reads the files again, because credentials rotate. But `kubectl config use-context` must not
    /// move a running generator to a cluster that knows nothing of its marks.
    pub(super) async fn config(&self) -> Result<Config, Failure> {
        let config = self.load().await?;
        if *self.server.get_or_init(|| config.cluster_url.clone()) != config.cluster_url {
            return Err(Failure::config(
                "the kubeconfig now leads to another cluster; change it back, or name the context with ?context=NAME",
            ));
        }
        Ok(config)
    }

    /// `~/.kube/config` is never a default: its current context is whatever was last worked on.
    async fn load(&self) -> Result<Config, Failure> {
        let file = match &self.kubeconfig {
            Some(file) => Some(Kubeconfig::read_from(file)?),
            None => Kubeconfig::from_env()?,
        };
        if let Some(file) = file {
            let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
            return Ok(Config::from_custom_kubeconfig(file, &options).await?);
        }
        if self.context.is_some() || env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
            return Err(Failure::config(
                "there is no kubeconfig; outside a pod, or with a context, set KUBECONFIG or add ?kubeconfig=FILE",
            ));
        }
        Config::incluster().map_err(|error| {
            Failure::config(format!("{error}; the pod needs automountServiceAccountToken: true"))
        })
    }
}

fn is_label(name: &str) -> bool {
    (1..=63).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

impl From<KubeconfigError> for Failure {
    fn from(error: KubeconfigError) -> Self {
        Failure::config(match error {
            // The parser quotes the lines around a mistake, and they may hold a token.
            KubeconfigError::Parse(_) => {
                "the kubeconfig cannot be parsed; `kubectl config view` shows where".into()
            }
            other => other.to_string(),
        })
    }
}

impl fmt::Display for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Kubernetes namespace {}", self.namespace)?;
        self.server.get().and_then(Uri::host).map_or(Ok(()), |host| write!(f, " at {host}"))
    }
}
