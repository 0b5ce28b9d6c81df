//! `occamflow connect`, in a temporary home folder.
// Windows does not let a process choose its home folder, so these would edit the user's real files there.
#![cfg(unix)]

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use serde_json::{Value, json};

use crate::support::{Sandbox, run};

const CONFIG: &str = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
const CURSOR: &str = ".cursor/mcp.json";
const CODEX: &str = ".codex/config.toml";

fn program() -> String {
    fs::canonicalize(env!("CARGO_BIN_EXE_occamflow")).unwrap().display().to_string()
}

/// The file after connecting, with the binary's path as `PROGRAM`. A second run must change nothing.
fn connected(host: &str, file: &str, before: &str) -> String {
    let home = Sandbox::new();
    home.write(file, before);
    assert_eq!(home.run(&["connect", host]).code, Some(0));
    let after = home.read(file);
    assert!(home.run(&["connect", host]).stdout.contains("already"));
    assert_eq!(home.read(file), after);
    after.replace(&program(), "PROGRAM")
}

#[test]
fn each_host_gets_its_own_file_and_format() {
    let plain = json!({"command": program(), "args": ["serve"], "env": {"OCCAM_PROFILE": "full"}});
    let mut typed = plain.clone();
    typed["type"] = "stdio".into();
    for (host, file, key, entry) in [
        ("claude-code", ".claude.json", "mcpServers", &typed),
        ("claude-desktop", &format!("{CONFIG}/Claude/claude_desktop_config.json"), "mcpServers", &plain),
        ("cursor", CURSOR, "mcpServers", &typed),
        ("vscode", &format!("{CONFIG}/Code/User/mcp.json"), "servers", &typed),
        ("codex", CODEX, "mcp_servers", &plain),
    ] {
        let home = Sandbox::new();
        let printed = home.run(&["connect", host, "--env", "OCCAM_PROFILE=full", "--print"]).stdout;
        assert!(!home.path(file).exists());
        home.run(&["connect", host, "--env", "OCCAM_PROFILE=full"]);
        assert_eq!(home.read(file), printed);
        let config: Value = match host {
            "codex" => toml::from_str(&printed).unwrap(),
            _ => serde_json::from_str(&printed).unwrap(),
        };
        assert_eq!(config, json!({key: {"occamflow": entry}}));
    }
}

#[test]
fn a_host_that_was_moved_is_followed() {
    let home = Sandbox::new();
    run(home.command(&["connect", "codex"]).env("CODEX_HOME", home.path("a")));
    run(home.command(&["connect", "claude-code"]).env("CLAUDE_CONFIG_DIR", home.path("b")));
    assert!(home.path("a/config.toml").exists() && home.path("b/.claude.json").exists());
}

#[test]
fn json_keeps_its_comments_layout_and_other_servers() {
    let before =
        "\u{feff}// mine\r\n{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": { \"n\": 1.50 }, // keep\r\n\t},\r\n}\r\n";
    let entry = "\t\t\"occamflow\": {\r\n\t\t\t\"type\": \"stdio\",\r\n\t\t\t\"command\": \"PROGRAM\",\r\n\t\t\t\"args\": [\"serve\"],\r\n\t\t},\r\n";
    assert_eq!(connected("cursor", CURSOR, before), before.replace("keep\r\n", &format!("keep\r\n{entry}")));
}

#[test]
fn toml_keeps_its_comments_layout_and_other_servers() {
    let before = "# mine\r\nmodel  = 'm'\r\n\r\n[mcp_servers.other] # keep\r\ncommand = 'x'\r\n";
    let entry = "\r\n[mcp_servers.occamflow]\r\ncommand = \"PROGRAM\"\r\nargs = [\"serve\"]\r\n";
    assert_eq!(connected("codex", CODEX, before), format!("{before}{entry}"));

    let inline: Value = toml::from_str(&connected("codex", CODEX, "mcp_servers = { other = {} }")).unwrap();
    assert_eq!(inline["mcp_servers"], json!({"other": {}, "occamflow": {"command": "PROGRAM", "args": ["serve"]}}));
}

#[test]
fn an_older_entry_gets_the_new_path_and_keeps_its_settings() {
    let toml = "[mcp_servers.occamflow]\n# why\ncommand = \"old\" # where\nargs = [ 'serve' ]\nenv.KEY = 'k'\n";
    assert_eq!(connected("codex", CODEX, toml), toml.replace("old", "PROGRAM"));
    let json = r#"{"mcpServers":{"occamflow":{"type":"stdio","command":"old","args":[ "serve" ],"env":{"KEY":"k"}}}}"#;
    assert_eq!(connected("cursor", CURSOR, json), json.replace("old", "PROGRAM"));
}

#[test]
fn a_file_that_cannot_be_understood_is_left_untouched() {
    for (host, file, content) in [
        ("cursor", CURSOR, &b"{\"mcpServers\": {"[..]),
        ("cursor", CURSOR, b"{\"a\": 1 \"b\": 2}"),
        ("cursor", CURSOR, b"[]"),
        ("cursor", CURSOR, b"{\"mcpServers\": []}"),
        ("cursor", CURSOR, b"\xff\xfe{\0}\0"),
        ("cursor", CURSOR, br#"{"mcpServers": {"occamflow": {"url": "http://localhost:1/mcp"}}}"#),
        ("codex", CODEX, b"model = "),
        ("codex", CODEX, b"mcp_servers = 1"),
        ("codex", CODEX, b"[mcp_servers.occamflow]\nurl = 'http://localhost:1/mcp'"),
    ] {
        let home = Sandbox::new();
        home.write(file, content);
        let output = home.run(&["connect", host]);
        assert!(output.code == Some(1) && output.stderr.contains("untouched"));
        assert_eq!(fs::read(home.path(file)).unwrap(), content);
    }
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let home = Sandbox::new();
    home.write("dotfiles/claude.json", "");
    fs::set_permissions(home.path("dotfiles/claude.json"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink(home.path("dotfiles/claude.json"), home.path(".claude.json")).unwrap();
    home.run(&["connect", "claude-code"]);
    assert!(home.path(".claude.json").is_symlink() && home.read("dotfiles/claude.json").contains("occamflow"));
    assert_eq!(fs::metadata(home.path(".claude.json")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_program_in_a_package_cache_is_copied_out_of_it() {
    let home = Sandbox::new();
    let cached = home.path(".npm/_npx/1a2b/occamflow");
    fs::create_dir_all(cached.parent().unwrap()).unwrap();
    // Not `fs::copy`: a process that another test starts meanwhile would inherit the open file, and keep it busy.
    assert!(Command::new("cp").arg(program()).arg(&cached).status().unwrap().success());
    let mut connect = Command::new(&cached);
    connect.args(["connect", "cursor", "--env", "OCCAM_MODELS=off"]).env_clear().env("HOME", home.path(""));
    assert_eq!(run(&mut connect).code, Some(0));

    fs::remove_dir_all(home.path(".npm")).unwrap();
    let config: Value = serde_json::from_str(&home.read(CURSOR)).unwrap();
    let command = config["mcpServers"]["occamflow"]["command"].as_str().unwrap();
    assert!(run(Command::new(command).arg("--version")).stdout.starts_with("occamflow"));
}

#[test]
fn a_folder_that_does_not_exist_is_refused_unless_the_server_makes_it() {
    let home = Sandbox::new();
    for setting in
        ["OCCAM_SPECS_DIR=spces", "OCCAM_PLAYBOOKS_PATH=.:~/none", "OCCAM_BROWSER_EXECUTABLE_PATH=/no/chrome"]
    {
        let output = home.run(&["connect", "cursor", "--env", setting]);
        assert!(output.code == Some(2) && output.stderr.contains("does not exist"));
    }
    assert!(!home.path(CURSOR).exists());
    let printed = home.run(&["connect", "cursor", "--print", "--env", "OCCAM_STATE_DIR=new"]).stdout;
    assert!(printed.contains("/new\""));
}
