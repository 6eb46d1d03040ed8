//! The settings' names.

use std::{format, string::String, vec::Vec};

use super::ConfigError;

/// Every variable's name starts with this.
pub(super) const PREFIX: &str = "SNOWMINT_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Layout,
    Node,
    Nodes,
    Store,
    Namespace,
    Tls,
    Term,
    Rollback,
    Clock,
    Spread,
    Above,
    MaxLead,
    MaxWait,
    ClaimTimeout,
}

impl Setting {
    /// In the order in which the variables are read. An error about a node needs the layout.
    pub(super) const ALL: &[Self] = &[
        Self::Layout,
        Self::Node,
        Self::Nodes,
        Self::Store,
        Self::Namespace,
        Self::Tls,
        Self::Term,
        Self::Rollback,
        Self::Clock,
        Self::Spread,
        Self::Above,
        Self::MaxLead,
        Self::MaxWait,
        Self::ClaimTimeout,
    ];

    /// Ignores case, and takes `-` for `_`.
    pub(crate) fn named(name: &str) -> Result<Self, ConfigError> {
        let wanted = name.trim().to_ascii_lowercase().replace('-', "_");
        Self::ALL.iter().copied().find(|setting| setting.name() == wanted).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|setting| setting.name()).collect();
            let message = format!("there is no setting {name:?}; there are {}", names.join(", "));
            ConfigError::setting(name, message)
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Layout => "layout",
            Self::Node => "node",
            Self::Nodes => "nodes",
            Self::Store => "store",
            Self::Namespace => "namespace",
            Self::Tls => "tls",
            Self::Term => "term",
            Self::Rollback => "rollback",
            Self::Clock => "clock",
            Self::Spread => "spread",
            Self::Above => "above",
            Self::MaxLead => "max_lead",
            Self::MaxWait => "max_wait",
            Self::ClaimTimeout => "claim_timeout",
        }
    }

    pub(super) fn variable(self) -> String {
        format!("{PREFIX}{}", self.name().to_ascii_uppercase())
    }
}

/// Where a value came from, which decides how an error names its setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The program gave it: from a flag, a keyword or a file.
    Program,
    Variable,
}

impl Origin {
    pub(super) fn name_of(self, setting: Setting) -> String {
        match self {
            Self::Program => setting.name().into(),
            Self::Variable => setting.variable(),
        }
    }
}
