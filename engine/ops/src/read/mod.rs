//! From a URL to a document.

mod acquire;
mod browse;
mod cache;
mod escalate;
mod exactly_one;
mod postprocess;
mod select;

pub fn register(library: &mut flow::Library) {
    library.add::<exactly_one::ExactlyOne>().add::<cache::Cache>();
    library.add::<acquire::Acquire>().add::<browse::Browse>().add::<escalate::Escalate>();
    library.add::<postprocess::Postprocess>().add::<select::Select>();
}
