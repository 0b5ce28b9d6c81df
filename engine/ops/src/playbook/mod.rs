//! Playbooks, the recipes of sites: finding, checking, trying and saving them, and reading facts by them.

mod draft;
mod facts;
mod gate;
mod heal;
mod lint;
mod lookup;
mod save;
mod schema;

pub fn register(library: &mut flow::Library) {
    library
        .add::<lookup::Lookup>()
        .add::<lint::LintPlaybook>()
        .add::<heal::Healable>()
        .add::<heal::Heal>()
        .add::<draft::Draft>()
        .add::<gate::Gate>()
        .add::<save::Save>()
        .add::<schema::ChooseSchema>()
        .add::<facts::ExtractKnowledge>();
}
