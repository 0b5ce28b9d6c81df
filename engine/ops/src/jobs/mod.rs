//! The operators of jobs that run in the background.

mod results;
mod status;
mod submit;

pub fn register(library: &mut flow::Library) {
    library.add::<submit::SubmitJob>().add::<status::JobStatus>().add::<results::JobResults>();
}
