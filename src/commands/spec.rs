use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use flow::Param;
use runtime::Settings;

use super::{Outcome, Stop, exit_code};
use crate::{
    catalog::Catalog,
    terminal::{self, counted},
};

const TEMPLATE: &str = include_str!("new_spec.toml");

/// Write, check and draw tools of your own
#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  occamflow spec new page_code
  occamflow spec check page_code.toml
  occamflow spec ops filter
  occamflow spec graph occam_digest --format dot | dot -Tsvg > digest.svg")]
pub enum SpecCommand {
    /// Start a spec: NAME.toml, in OCCAM_SPECS_DIR or else here
    New { name: String },
    /// Report every mistake in specs, at its line
    Check {
        /// Files or folders; by default the built-in specs and OCCAM_SPECS_DIR
        paths: Vec<PathBuf>,
    },
    /// Draw a spec, with its parts inlined
    Graph {
        /// A file, or the name of a tool or part
        spec: String,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// List the operators and parts, with their types and settings
    Ops {
        /// Only this one
        name: Option<String>,
    },
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Mermaid,
    Dot,
}

impl SpecCommand {
    pub fn run(self, settings: &Settings) -> Outcome {
        let mut catalog = Catalog::load(settings);
        match self {
            Self::New { name } => {
                new(&mut catalog, &name, Path::new(settings.text("OCCAM_SPECS_DIR").unwrap_or_default()))
            }
            Self::Check { paths } => check(&mut catalog, &paths),
            Self::Graph { spec, format } => graph(&mut catalog, &spec, format),
            Self::Ops { name } => ops(&catalog, name.as_deref()),
        }
    }
}

fn new(catalog: &mut Catalog, name: &str, folder: &Path) -> Outcome {
    let name = name.trim_end_matches(".toml");
    let file = folder.join(format!("{name}.toml"));
    let text = TEMPLATE.replace("\"NAME\"", &toml::Value::from(name).to_string());
    catalog.faults.clear();
    if !file.exists() && catalog.add_text(&file, &text).and_then(|spec| catalog.check(&spec)).is_none() {
        catalog.show_faults();
        return Err(Stop::usage("choose another name"));
    }
    let written = std::fs::create_dir_all(folder).and_then(|()| File::create_new(&file)?.write_all(text.as_bytes()));
    written.map_err(|error| Stop::failed(format_args!("{}: {error}", file.display())))?;
    let setting = if folder.as_os_str().is_empty() { "OCCAM_SPECS_DIR=. " } else { "" };
    let example = r#"'{"url": "https://example.com"}'"#;
    terminal::say(format_args!(
        "Wrote {}. Try it:\n  {setting}occamflow call {name} {example} --trace",
        file.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}

fn check(catalog: &mut Catalog, paths: &[PathBuf]) -> Outcome {
    let specs: Vec<_> = if paths.is_empty() {
        catalog.library.specs().cloned().collect()
    } else {
        catalog.faults.clear();
        paths.iter().flat_map(|path| catalog.add_path(path)).collect()
    };
    let sound = specs.iter().filter(|spec| catalog.check(spec).is_some()).count();
    catalog.show_faults();
    match (sound, catalog.faults.len()) {
        (0, 0) => return Err(Stop::usage("no *.toml file was found")),
        (_, 0) => terminal::say(format_args!("{}, no mistakes", counted(sound, "spec")))?,
        (_, faults) => terminal::complain(counted(faults, "mistake")),
    }
    Ok(exit_code(catalog.faults.is_empty()))
}

fn graph(catalog: &mut Catalog, name: &str, format: Format) -> Outcome {
    catalog.faults.clear();
    let is_unknown = catalog.library.spec(name).is_none() && !Path::new(name).exists();
    if is_unknown && let Some(hint) = catalog.library.nearest_spec(name) {
        return Err(Stop::usage(format_args!("no spec or file is named `{name}`; {hint}")));
    }
    let spec = catalog.library.spec(name).cloned().or_else(|| catalog.add_file(Path::new(name)));
    let Some(plan) = spec.and_then(|spec| catalog.check(&spec)) else {
        catalog.show_faults();
        return Ok(ExitCode::FAILURE);
    };
    let drawing = match format {
        Format::Mermaid => plan.mermaid(),
        Format::Dot => plan.dot(),
    };
    terminal::say(drawing.trim_end())?;
    Ok(ExitCode::SUCCESS)
}

fn ops(catalog: &Catalog, only: Option<&str>) -> Outcome {
    fn entry<'a>(head: String, about: &str, params: impl IntoIterator<Item = (&'a String, &'a Param)>) -> String {
        let line =
            |(name, param): (&String, &Param)| format!("\n    {name} ({}) {}", param.summary(), param.description);
        format!("{head}\n  {about}{}", params.into_iter().map(line).collect::<String>())
    }
    let library = &catalog.library;
    let mut entries = Vec::new();
    for operator in library.operators() {
        let head = format!("op = \"{}\"   {}", operator.name, operator.types());
        entries.push((operator.name, entry(head, operator.about, &*operator.settings)));
    }
    let gather = "op = \"gather\"   any -> [the same]".to_owned();
    entries.push(("gather", entry(gather, "Collects the rows of an `each`, in the caller's order.", [])));
    for part in library.specs().filter(|spec| !spec.is_tool) {
        let Ok(plan) = library.check(part) else { continue };
        let head = format!("use = \"{}\"   {}", plan.name(), plan.types());
        entries.push((part.header.name.as_str(), entry(head, &part.header.description, plan.args())));
    }

    let wanted = entries.iter().filter(|(name, _)| only.is_none_or(|only| only == *name));
    let shown: Vec<_> = wanted.map(|(_, entry)| entry.as_str()).collect();
    if let Some(only) = only
        && shown.is_empty()
    {
        let names = entries.iter().map(|(name, _)| *name);
        let hint = flow::did_you_mean(only, names).map(|hint| format!("; {hint}")).unwrap_or_default();
        return Err(Stop::usage(format_args!("no operator or part is named `{only}`{hint}")));
    }
    terminal::say(shown.join("\n\n"))?;
    Ok(ExitCode::SUCCESS)
}
