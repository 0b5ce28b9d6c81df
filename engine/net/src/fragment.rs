//! What a URL's fragment names. Usually that is a section, but an app that routes by fragment keeps a whole page's
//! path there: `#/guide` or `#!/guide`, and `#/guide?id=setup` for a section of it.

use url::Url;

/// The path in a fragment that names a page of an app, other than its first.
pub fn hash_route(url: &Url) -> Option<&str> {
    split(url).0
}

/// The id of the section that a URL names, not yet decoded.
pub fn section_id(url: &Url) -> Option<&str> {
    split(url).1
}

/// The address of the whole page that a URL leads to.
pub fn page_address(url: &Url) -> Url {
    let mut page = url.clone();
    page.set_fragment(hash_route(url));
    page
}

fn split(url: &Url) -> (Option<&str>, Option<&str>) {
    let Some(fragment) = url.fragment().filter(|fragment| !fragment.is_empty()) else { return (None, None) };
    if !fragment.starts_with('/') && !fragment.starts_with("!/") {
        return (None, Some(fragment));
    }
    // A number is a record's id, and so part of the route.
    let is_heading = |id: &str| !id.contains('&') && !id.bytes().all(|byte| byte.is_ascii_digit());
    let (route, section) = match fragment.split_once("?id=") {
        Some((route, id)) if is_heading(id) => (route, Some(id)),
        _ => (fragment, None),
    };
    (Some(route).filter(|route| !matches!(*route, "/" | "!/")), section)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_is_part_of_the_page_and_a_section_is_not() {
        for (fragment, page, section) in [
            ("", "", None),
            ("#", "", None),
            ("#setup", "", Some("setup")),
            ("#/", "", None),
            ("#/?id=setup", "", Some("setup")),
            ("#/guide", "#/guide", None),
            ("#!/guide?id=setup", "#!/guide", Some("setup")),
            ("#/item?id=7", "#/item?id=7", None),
        ] {
            let url = Url::parse(&format!("https://a.test/{fragment}")).unwrap();
            assert_eq!(page_address(&url).as_str(), format!("https://a.test/{page}"));
            assert_eq!(section_id(&url), section, "{fragment}");
        }
    }
}
