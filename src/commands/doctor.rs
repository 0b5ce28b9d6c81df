use runtime::{Finding, Health, Services, SettingError, Settings};

use super::{Outcome, exit_code};
use crate::{catalog::Catalog, terminal};

/// Check the settings, specs, state, key, browser, providers and models, and say how to fix each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  occamflow doctor
  OCCAM_SPECS_DIR=specs occamflow doctor

It contacts no other host. Exits with 1 if something that is set up is broken.")]
pub struct Doctor {}

impl Doctor {
    pub async fn run(self, settings: Settings) -> Outcome {
        let findings = examine(settings).await.unwrap_or_else(|error| {
            vec![Finding::broken("settings", error, "Correct it, and run this again for the other checks.")]
        });
        for Finding { part, health, state, fix } in &findings {
            let mark = match health {
                Health::Working => "ok",
                Health::Absent => "-",
                Health::Broken => "BROKEN",
            };
            terminal::say_verdict(format_args!("{mark:<7}{part:<13}{state}"))?;
            if let Some(fix) = fix {
                terminal::say_verdict(format_args!("{:20}{fix}", ""))?;
            }
        }
        Ok(exit_code(findings.iter().all(|finding| finding.health != Health::Broken)))
    }
}

async fn examine(settings: Settings) -> Result<Vec<Finding>, SettingError> {
    let mut catalog = Catalog::load(&settings);
    let is_listed = catalog.listing(&settings)?;
    let services = Services::new(settings)?;

    let plans = catalog.plans(|_| true);
    catalog.show_faults();
    let listed = plans.iter().filter(|plan| is_listed(&plan.header)).count();
    let specs = match catalog.faults.len() {
        0 => Finding::working("specs", format_args!("a server lists {listed} of {} tools", plans.len())),
        _ => Finding::broken(
            "specs",
            "OCCAM_SPECS_DIR has mistakes",
            "Correct them; `occamflow spec check` shows each at its line.",
        ),
    };
    let mut findings = vec![specs];
    findings.extend(services.checkup().await);
    findings.extend(super::models::checkup(&services.models));
    Ok(findings)
}
