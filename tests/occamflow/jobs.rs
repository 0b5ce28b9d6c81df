//! Jobs that are killed, run out of disk, or span two processes.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU8, Ordering},
    time::Duration,
};

use harness::{Route, Site};
use serde_json::Value;

use crate::support::{Sandbox, run};

const PAGE: &str = "<main><h1>Harbour log</h1><p>The tide turned at noon, and the boats came back.</p></main>";
const STALL: Duration = Duration::from_secs(600);

struct Job {
    sandbox: Sandbox,
    sites: Vec<Site>,
    urls: Vec<String>,
}

impl Job {
    /// A list of 40 pages on each host, and a hosts file for two processes.
    async fn new(hosts: u8) -> Self {
        let sandbox = Sandbox::new();
        let mut sites = Vec::new();
        let mut urls = Vec::new();
        for host in 1..=hosts {
            let site = Site::start(host).await.unwrap();
            urls.extend((0..40).map(|n| site.put(&format!("/{n}"), Route::html(PAGE))));
            sites.push(site);
        }
        sandbox.write("urls.txt", urls.join("\n"));
        // An address of this job's own, so that no other test is given its ports before it binds them.
        static NEXT_HOST: AtomicU8 = AtomicU8::new(100);
        let own = Ipv4Addr::new(127, 0, 0, NEXT_HOST.fetch_add(1, Ordering::Relaxed));
        let free = [(); 2].map(|()| TcpListener::bind((own, 0)).unwrap());
        sandbox.write("hosts.txt", free.map(|port| port.local_addr().unwrap().to_string()).join("\n"));
        Self { sandbox, sites, urls }
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.sandbox.command(&line.split(' ').collect::<Vec<_>>());
        command.env("OCCAM_ALLOW_PRIVATE_URLS", "1").stderr(Stdio::piped());
        command
    }

    fn peer(&self, job: &str, process: usize, token: &str) -> Child {
        let line = format!("{job} --out out --hosts hosts.txt --process {process}");
        self.command(&line).env("OCCAM_TOKEN", token).spawn().unwrap()
    }

    /// Runs both processes to their end.
    fn finish_as_cluster(&self, job: &str) {
        for (code, message) in [0, 1].map(|process| self.peer(job, process, "plum")).map(ending) {
            assert_eq!(code, Some(0), "{message}");
        }
    }

    async fn until_requested(&self, path: &str) {
        while self.sites[0].requests(path).is_empty() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    fn reported_by(&self, process: usize) -> Vec<String> {
        let text = fs::read_to_string(self.sandbox.path(format!("out/part-{process}.jsonl"))).unwrap_or_default();
        let rows = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let url = |row: Value| {
            assert_eq!(row["ok"], true, "{row}");
            row["url"]["url"].as_str().unwrap().to_owned()
        };
        rows.map(url).collect()
    }

    fn assert_each_reported_once(&self) {
        let mut reported = [self.reported_by(0), self.reported_by(1)].concat();
        let mut listed = self.urls.clone();
        reported.sort();
        listed.sort();
        assert_eq!(reported, listed);
    }
}

fn ending(child: Child) -> (Option<i32>, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

const BATCH: &str = "batch urls.txt --out out";

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_job_resumes_and_only_one_process_runs_it() {
    let job = Job::new(1).await;
    job.sites[0].put("/20", Route::html(PAGE).delayed(STALL));
    let mut first = job.command(BATCH).spawn().unwrap();
    job.until_requested("/39").await;
    assert!(run(&mut job.command(BATCH)).stderr.contains("another process is running this job"));
    first.kill().unwrap();
    first.wait().unwrap();

    job.sites[0].put("/20", Route::html(PAGE));
    assert_eq!(run(&mut job.command(BATCH)).code, Some(0));
    job.assert_each_reported_once();
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn ctrl_c_keeps_what_was_read() {
    let job = Job::new(1).await;
    job.sites[0].put("/39", Route::html(PAGE).delayed(STALL));
    let first = job.command(BATCH).spawn().unwrap();
    job.until_requested("/39").await;
    Command::new("sh").args(["-c", "kill -INT $0", &first.id().to_string()]).status().unwrap();
    assert_eq!(ending(first).0, Some(130));
    assert!(job.reported_by(0).len() >= 34, "only those in flight are lost");

    job.sites[0].put("/39", Route::html(PAGE));
    assert_eq!(run(&mut job.command(BATCH)).code, Some(0));
    job.assert_each_reported_once();
}

/// A limit on the size of files fails writes part-way, as a full disk does.
#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_job_that_cannot_write_says_so_and_resumes() {
    let job = Job::new(1).await;
    let long =
        format!("<main><h1>Log</h1>{}</main>", "<p>The tide turned at noon, and the boats came back.</p>".repeat(1000));
    (10..40).for_each(|n| drop(job.sites[0].put(&format!("/{n}"), Route::html(long.clone()))));
    for blocks in [1, 100, 1000] {
        let output =
            run(&mut crate::support::limited(&format!("trap '' XFSZ; ulimit -f {blocks}"), &job.command(BATCH)));
        assert!(output.code == Some(1) && output.stderr.contains("Nothing is lost"));
        assert!(job.reported_by(0).len() < 40);
    }
    assert_eq!(run(&mut job.command(BATCH)).code, Some(0));
    job.assert_each_reported_once();
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_password_is_kept_only_in_the_ledger_which_is_its_owners_alone() {
    let job = Job::new(1).await;
    let url = job.urls[0].replace("//", "//ann:plum4242@");
    job.sandbox.write("urls.txt", format!("{url}\n{url}/gone\nhttp://ann:plum4242@no host/"));
    // A folder that others can read, as one is that was made for sharing.
    job.sandbox.write("out/README", "");
    assert_eq!(run(&mut crate::support::limited("umask 0", &job.command("export urls.txt --out out"))).code, Some(0));
    let ledger = job.sandbox.path("out/.ledger");
    let mode = |path: &std::path::Path| std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777;
    assert_eq!([mode(&ledger), mode(&ledger.join("0.sqlite"))], [0o700, 0o600]);

    fs::remove_dir_all(ledger).unwrap();
    assert_eq!(run(&mut job.command("verify --mode manifest out")).code, Some(0));
    for file in fs::read_dir(job.sandbox.path("out")).unwrap() {
        assert!(!fs::read_to_string(file.unwrap().path()).unwrap().contains("plum4242"));
    }

    run(&mut job.command(&format!("crawl {url} --out crawled")));
    let refusal = run(&mut job.command(&format!("crawl {url} --out crawled --links"))).stderr;
    assert!(refusal.contains("holds another job") && !refusal.contains("plum4242"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cluster_keeps_each_host_on_one_process() {
    let job = Job::new(4).await;
    job.finish_as_cluster("batch urls.txt");
    job.assert_each_reported_once();
    for site in &job.sites {
        let share = job.reported_by(0).iter().filter(|url| url.starts_with(&site.url("/"))).count();
        assert!([0, 40].contains(&share));
        assert_eq!(site.requests("*").len(), 40);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_peer_without_the_token_is_turned_away_and_one_host_is_spread() {
    let job = Job::new(1).await;
    let first = job.peer("batch urls.txt", 0, "plum");
    let (code, message) = ending(job.peer("batch urls.txt", 1, "pear"));
    assert!(code == Some(1) && message.contains("another OCCAM_TOKEN"), "{message}");
    assert!(job.sites[0].requests("*").is_empty());

    assert_eq!(ending(job.peer("batch urls.txt", 1, "plum")).0, Some(0));
    let (code, message) = ending(first);
    assert!(code == Some(0) && message.contains("turned"), "{message}");
    job.assert_each_reported_once();
    assert!(!job.reported_by(0).is_empty() && !job.reported_by(1).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dead_peer_ends_a_crawl_and_a_rerun_resumes_it() {
    let job = Job::new(1).await;
    let linking = |n: usize| {
        let links = [0, 3 * n + 1, 3 * n + 2, 3 * n + 3].map(|to| format!(r#"<a href="/{}">part {to}</a>"#, to % 40));
        Route::html(format!(
            "<main><h1>Part {n}</h1><p>The log of the harbour goes on in {}.</p></main>",
            links.join(" and in ")
        ))
    };
    (0..40).for_each(|n| drop(job.sites[0].put(&format!("/{n}"), linking(n))));
    job.sites[0].put("/7", linking(7).delayed(STALL));
    let crawl = format!("crawl {}", job.urls[0]);
    let [first, mut second] = [0, 1].map(|process| job.peer(&crawl, process, "plum"));
    job.until_requested("/7").await;
    second.kill().unwrap();
    second.wait().unwrap();
    let (code, message) = ending(first);
    assert!(code == Some(1) && message.contains("process 1 at") && !message.contains("panic"), "{message}");

    job.sites[0].put("/7", linking(7));
    job.finish_as_cluster(&crawl);
    job.assert_each_reported_once();
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_frozen_peer_ends_the_job_on_the_others() {
    let job = Job::new(1).await;
    for n in 0..40 {
        job.sites[0].put(&format!("/{n}"), Route::html(PAGE).delayed(STALL));
    }
    let [first, mut second] = [0, 1].map(|process| job.peer("batch urls.txt", process, "plum"));
    job.until_requested("/0").await;
    Command::new("sh").args(["-c", "kill -STOP $0", &second.id().to_string()]).status().unwrap();
    let (code, message) = ending(first);
    second.kill().unwrap();
    second.wait().unwrap();
    assert!(code == Some(1) && message.contains("process 1 at") && message.contains("not answered"), "{message}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clusters_dataset_verifies_only_with_all_its_parts() {
    let job = Job::new(1).await;
    job.finish_as_cluster("export urls.txt");
    let verify = || run(&mut job.command("verify --mode manifest out"));
    let whole = verify();
    assert!(whole.code == Some(0) && whole.stdout.contains(r#""rowCount":40"#));

    let part = job.sandbox.read("out/part-1.jsonl");
    job.sandbox.write("out/part-1.jsonl", part.replace("noon", "dusk"));
    assert_eq!(verify().code, Some(1));
    for name in ["out/part-1.jsonl", "out/manifest-1.json"] {
        fs::remove_file(job.sandbox.path(name)).unwrap();
    }
    let half = verify();
    assert!(half.code == Some(1) && half.stdout.contains("manifest-1.json is missing"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_capped_crawl_takes_the_same_pages_alone_and_as_a_cluster() {
    let job = Job::new(1).await;
    let site = &job.sites[0];
    let hub = |links: Vec<String>| {
        let links: Vec<_> = links.iter().map(|to| format!(r#"<a href="{to}">the page {to}</a>"#)).collect();
        Route::html(format!(
            "<main><h1>Contents</h1><p>The log of the harbour goes on in {}.</p></main>",
            links.join(", ")
        ))
    };
    site.put("/", hub((0..4).map(|n| format!("/hub{n}")).collect()));
    for n in 0..4 {
        // The first hub answers last.
        let pages = (0..10).map(|m| format!("/{}", 10 * n + m)).collect();
        site.put(&format!("/hub{n}"), hub(pages).delayed(Duration::from_millis(100 * (3 - n))));
    }
    let crawl = format!("crawl {} --max-pages 20", site.url("/"));
    let taken = || {
        let mut urls = [job.reported_by(0), job.reported_by(1)].concat();
        urls.retain(|url| job.urls.contains(url));
        urls.sort_by_key(|url| (url.len(), url.clone()));
        fs::remove_dir_all(job.sandbox.path("out")).unwrap();
        urls
    };
    job.finish_as_cluster(&crawl);
    assert_eq!(taken(), job.urls[..15]);
    assert_eq!(run(&mut job.command(&format!("{crawl} --out out"))).code, Some(0));
    assert_eq!(taken(), job.urls[..15]);
}

/// A WARC file of pages that differ in one word.
fn warc_of(host: &str, pages: usize) -> String {
    let story: String = (0..80).map(|word| format!("word{word} ")).collect();
    let record = |page| {
        let message = format!("HTTP/1.1 200 OK\r\n\r\n<main><p>{story} page{page}.</p></main>");
        format!(
            "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://{host}/{page}\r\n\
             Content-Type: application/http\r\nContent-Length: {}\r\n\r\n{message}\r\n\r\n",
            message.len()
        )
    };
    (0..pages).map(record).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_that_is_killed_inside_a_warc_file_goes_on_from_there() {
    const PAGES: usize = 1500;
    let mut job = Job::new(0).await;
    job.sandbox.write("crawl.warc", warc_of("a.example", PAGES));
    job.urls = (0..PAGES).map(|page| format!("https://a.example/{page}")).collect();
    let line = "batch crawl.warc --out out";
    let mut first = job.command(line).spawn().unwrap();
    let ledger = jobs::Ledger::new(&job.sandbox.path("out"), 0);
    while !ledger.exists() || ledger.counts().map_or(0, |counts| counts.succeeded) == 0 {
        assert!(first.try_wait().unwrap().is_none_or(|status| status.success()));
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    first.kill().unwrap();
    first.wait().unwrap();

    assert_eq!(run(&mut job.command(line)).code, Some(0));
    assert_eq!(job.reported_by(0), job.urls);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cluster_divides_the_files_and_finds_the_duplicates_across_them() {
    let mut job = Job::new(0).await;
    for host in ["b.example", "c.example", "a.example"] {
        job.sandbox.write(format!("saved/{host}.warc"), warc_of(host, 3));
        job.urls.extend((0..3).map(|page| format!("https://{host}/{page}")));
        if host != "b.example" {
            job.finish_as_cluster("batch saved");
            job.assert_each_reported_once();
            assert_eq!(job.reported_by(1).len(), 3);
        }
    }

    let line = |process| format!("duplicates out --hosts hosts.txt --process {process}");
    let second = job.command(&line(1)).spawn().unwrap();
    let together = run(&mut job.command(&line(0))).stdout;
    assert_eq!(ending(second).0, Some(0));
    assert_eq!(together.lines().count(), job.urls.len() - 1);
    assert_eq!(together, run(&mut job.command("duplicates out")).stdout);
}
