//! Uses the Kubernetes store beside the oldest version of Kubernetes that `k8s-openapi` has.

fn main() {
    #[cfg(feature = "kubernetes")]
    {
        let store = snowmint::store::KubernetesStore::new("kubernetes://shop");
        println!("{store:?} {:?}", k8s_openapi::api::core::v1::Pod::default());
    }
}
