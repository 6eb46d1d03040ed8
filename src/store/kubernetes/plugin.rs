//! Runs a kubeconfig's login plugin. The library would run it too, but could never stop it.

use std::{
    io,
    process::{Child, Command, Stdio},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use kube_client::config::{AuthInfo, ExecConfig};
use serde_json::{Value, json};
use tokio::{task::spawn_blocking, time::sleep};

use crate::{
    layout::UnixMs,
    store::{StoreErrorKind::Denied, remote::Failure},
};

/// Replaces the user's plugin by the credentials that it prints, and returns when they expire.
pub(super) async fn log_in(user: &mut AuthInfo) -> Result<Option<UnixMs>, Failure> {
    let has_token = user.token.is_some() || user.token_file.is_some();
    let has_other = has_token || user.password.is_some() || user.auth_provider.is_some();
    let Some(plugin) = user.exec.take().filter(|_| !has_other) else { return Ok(None) };
    let mut running = Running::start(plugin)
        .map_err(|error| Failure::config(format!("cannot start the login plugin: {error}")))?;
    let output = running.finish().await.ok_or_else(no_token)?;
    let field = |name| output["status"][name].as_str();
    if let Some((chain, key)) = field("clientCertificateData").zip(field("clientKeyData")) {
        user.client_certificate_data = Some(BASE64_STANDARD.encode(chain));
        user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
    }
    user.token = field("token").map(Into::into);
    let expiry = field("expirationTimestamp").map(str::parse::<Timestamp>).transpose();
    Ok(expiry
        .map_err(|_| no_token())?
        .map(|time| UnixMs(time.as_millisecond().try_into().unwrap_or(0))))
}

/// It does not quote the plugin's output, which may hold a token.
pub(super) fn no_token() -> Failure {
    let cause = "the kubeconfig's user gives no usable token; `kubectl get leases` shows why";
    Failure::new(Denied, cause)
}

/// Kills a plugin that is given up on, and on Unix all that it has started.
struct Running {
    child: Child,
    has_ended: bool,
}

impl Running {
    fn start(plugin: ExecConfig) -> io::Result<Self> {
        let mut request = json!({
            "apiVersion": plugin.api_version,
            "kind": "ExecCredential",
            "spec": {"interactive": false},
        });
        if plugin.provide_cluster_info {
            request["spec"]["cluster"] = json!(plugin.cluster);
        }
        let mut command = Command::new(plugin.command.unwrap_or_default());
        let variables = plugin.env.iter().flatten();
        command
            .args(plugin.args.unwrap_or_default())
            .envs(variables.filter_map(|it| it.get("name").zip(it.get("value"))))
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        for name in plugin.drop_env.unwrap_or_default() {
            command.env_remove(name);
        }
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(Self { child: command.spawn()?, has_ended: false })
    }

    /// What it printed, as JSON or YAML. `None` if it failed.
    async fn finish(&mut self) -> Option<Value> {
        let stdout = self.child.stdout.take()?;
        let output = spawn_blocking(|| io::read_to_string(stdout)).await.ok()?.ok()?;
        // tokio's own waiting can install a signal handler in the application.
        while matches!(self.child.try_wait(), Ok(None)) {
            sleep(Duration::from_millis(2)).await;
        }
        self.has_ended = true;
        self.child.wait().ok()?.success().then(|| serde_saphyr::from_str(&output).ok())?
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.has_ended {
            #[cfg(unix)]
            #[allow(unsafe_code, reason = "std cannot signal a group of processes")]
            // SAFETY: it takes no pointer. The child has not been waited for, so the id is its own.
            unsafe {
                libc::killpg(self.child.id().cast_signed(), libc::SIGKILL);
            }
            let _ = (self.child.kill(), self.child.wait());
        }
    }
}
