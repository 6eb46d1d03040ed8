//! URLs as people write them. Nothing here connects.

use snowmint::store::{self, StoreErrorKind::Config};

use crate::{SECRET, assert_refused};

#[test]
fn usual_urls_name_their_server_and_hide_the_password() {
    let (mysql, kubernetes) = ("MySQL at db:3306", "the Kubernetes namespace shop");
    for (url, shown) in [
        ("mysql://ids:$@db/shop", mysql),
        (" \"MariaDB://ids:$@db:3306/shop/\"\n", mysql),
        ("mysql://ids:a@$#@db/shop?charset=utf8mb4&timezone=%2B00:00&useSSL=false", mysql),
        ("mysql://ids:$@[::1]:7/shop?ssl-mode=verify_identity", "MySQL at [::1]:7"),
        ("mysql://ids:$@/shop?socket=/run/mysqld.sock", "MySQL at /run/mysqld.sock"),
        ("mysql+pymysql://ids:$@db/shop?charset=utf8mb4", mysql),
        ("mariadb+mariadbconnector://ids:$@db/shop", mysql),
        ("kubernetes://shop", kubernetes),
        ("'Kubernetes://shop/?context=a%40b'\r\n", kubernetes),
    ] {
        let store = format!("{:?}", store::open(url.replace('$', SECRET)).unwrap());
        assert!(store.ends_with(&format!("({shown})")), "{url}: {store}");
    }
}

#[test]
fn a_url_that_could_mean_another_store_is_refused() {
    let too_long = format!("kubernetes://{}", "a".repeat(64));
    for (url, cause) in [
        ("mysql://ids:$@db", "no database"),
        ("mysql://ids:$@/shop", "no host"),
        ("mysql://ids:$@a,b/shop", "several hosts"),
        ("mysql://ids:$@db:port/shop", "port"),
        ("mysql://ids:$/x@db/shop", "%2F"),
        ("mysql://ids:$%ff@db/shop", "UTF-8"),
        ("mysql://ids%00x:$@db/shop", "%00"),
        ("mysql+srv://ids:$@db/shop", "not one that starts"),
        ("mysql://db/shop?password=$", "unknown"),
        ("mysql://db/shop?database=other", "\"database\" is unknown"),
        ("mysql://db/shop?ssl-mode=maybe", "unknown"),
        ("mysql://db/shop?ssl-mode=DISABLED&ssl=true", "choose one"),
        ("kubernetes://", "kubernetes://NAMESPACE"),
        ("kubernetes://$(POD_NAMESPACE)", "kubernetes://NAMESPACE"),
        ("kubernetes://Shop", "small letters"),
        ("kubernetes://shop/orders", "kubernetes://NAMESPACE"),
        ("kubernetes://api.internal:6443", "kubernetes://NAMESPACE"),
        ("kubernetes://a:$@shop", "kubernetes://NAMESPACE"),
        ("kubernetes://shop%2F..", "kubernetes://NAMESPACE"),
        ("kubernetes://shop?token=$", "unknown"),
        (&too_long, "63"),
    ] {
        assert_refused(store::open(url.replace('$', SECRET)), Config, cause);
    }
}
