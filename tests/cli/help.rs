use crate::User;

#[test]
fn help_gives_an_example() {
    for name in [
        "backfill",
        "bounds",
        "completions",
        "decode",
        "layout",
        "mint",
        "move",
        "namespaces",
        "nodes",
        "repair",
        "serve",
        "sql",
        "reserve",
        "unreserve",
    ] {
        let help = User::new().run(&format!("{name} --help")).ok();
        let (_, examples) = help.split_once("\nExample").unwrap();
        assert!(examples.contains(&format!("\n  snowmint {name} ")), "{help}");
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "elvish", "fish", "PowerShell", "zsh"] {
        let script = User::new().run(&format!("completions {shell}")).ok();
        assert!(script.contains("backfill") && script.contains("existing"), "{shell}");
    }
    User::new().run("completions tcsh").assert_refused("bash");
}
