//! The store for a Deployment that has no database: a Lease object for each entry of the open trait.

mod cluster;
mod leases;
mod plugin;
mod transport;

use cluster::Cluster;

use super::{Store, StoreError, key_value::Entries, remote::store_type};

/// Leases nodes to the pods of one Kubernetes cluster, from a Lease object for each node.
///
/// It needs `get`, `list`, `create` and `update` on `leases`. **Do not delete the Leases:** they
/// hold the times up to which each node has been used. Two clusters know nothing of each other, so
/// give them separate ranges of nodes. The default term is 30 seconds.
///
/// It works inside and outside an async runtime. `docs/kubernetes.md` has the Role and a Deployment.
///
/// ```no_run
/// use snowmint::{Generator, Layout, store::KubernetesStore};
///
/// let store = KubernetesStore::new("kubernetes://shop")?;
/// let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct KubernetesStore(pub(crate) Entries<Cluster>);

impl KubernetesStore {
    /// A store at `kubernetes://NAMESPACE`, where `NAMESPACE` is the Kubernetes namespace that holds
    /// the Leases. It does not connect yet.
    ///
    /// The cluster and the credentials come from the first of these that is there: `?kubeconfig=FILE`
    /// in the URL, the variable `KUBECONFIG`, and the pod's service account. `?context=NAME` chooses
    /// a context of the kubeconfig.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or has a parameter that is not known.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Cluster::parse(url).map(Entries::new).map(Self)
    }
}

impl Store for KubernetesStore {}

store_type!(KubernetesStore);
