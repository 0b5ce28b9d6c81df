//! The address guard: which hosts a page's URL may lead to.
//!
//! `url` has already turned every spelling of an IP address (decimal, octal, hex, short forms) into the address.
//! A name is judged by what it resolves to, and the caller connects to those very addresses.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use ipnet::{Ipv4Net, Ipv6Net};
use url::{Host, Url};

use super::error::NetError;
use super::settings::parse_list;

/// A host and port, as a URL names them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Endpoint {
    host: Host,
    port: u16,
}

impl Endpoint {
    /// Fails for any scheme but http and https.
    pub fn of(url: &Url) -> Result<Self, NetError> {
        match (url.scheme(), url.host(), url.port_or_known_default()) {
            ("http" | "https", Some(host), Some(port)) => Ok(Self { host: host.to_owned(), port }),
            (scheme, ..) => Err(NetError::Scheme(scheme.to_owned())),
        }
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    /// Refuses a private IP address. A name passes, to be judged when it is resolved.
    pub(crate) fn check_literal(&self) -> Result<(), NetError> {
        match self.host {
            Host::Ipv4(ip) if is_private_v4(ip) => Err(NetError::PrivateAddress(self.to_string())),
            Host::Ipv6(ip) if is_private_v6(ip) => Err(NetError::PrivateAddress(self.to_string())),
            _ => Ok(()),
        }
    }

    /// The check for a host that a proxy will connect to. A name that only the proxy can resolve passes.
    pub(crate) async fn check_for_proxy(&self, reach: Reach) -> Result<(), NetError> {
        if reach == Reach::Anywhere {
            return Ok(());
        }
        self.check_literal()?;
        let addresses = self.resolve(Reach::Anywhere).await.unwrap_or_default();
        if addresses.iter().any(|address| is_private_behind_proxy(address.ip())) {
            return Err(NetError::PrivateAddress(self.host.to_string()));
        }
        Ok(())
    }

    pub(crate) async fn resolve(&self, reach: Reach) -> Result<Vec<SocketAddr>, NetError> {
        if reach == Reach::Public {
            self.check_literal()?;
        }
        match &self.host {
            Host::Domain(name) => resolve(name, self.port, reach).await,
            Host::Ipv4(ip) => Ok(vec![(*ip, self.port).into()]),
            Host::Ipv6(ip) => Ok(vec![(*ip, self.port).into()]),
        }
    }
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is not a host:port");
        let (host, port) = text.rsplit_once(':').ok_or_else(invalid)?;
        Ok(Self { host: Host::parse(host).map_err(|_| invalid())?, port: port.parse().map_err(|_| invalid())? })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// The private endpoints that the operator has opened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Allowed {
    #[default]
    None,
    Listed(Vec<Endpoint>),
    All,
}

impl Allowed {
    pub(crate) fn reach(&self, endpoint: &Endpoint, granted: Option<&Endpoint>) -> Reach {
        match self {
            Self::All => Reach::Anywhere,
            Self::Listed(listed) if listed.contains(endpoint) => Reach::Anywhere,
            _ if granted == Some(endpoint) => Reach::Anywhere,
            _ => Reach::Public,
        }
    }
}

impl FromStr for Allowed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "0" => Ok(Self::None),
            "1" => Ok(Self::All),
            list => parse_list(list)
                .map(Self::Listed)
                .map_err(|problem| format!("{problem}; give 1, or a comma list of host:port")),
        }
    }
}

/// The addresses that one connection may go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Public,
    Anywhere,
}

impl reqwest::dns::Resolve for Reach {
    fn resolve(&self, name: reqwest::dns::Name) -> reqwest::dns::Resolving {
        let reach = *self;
        Box::pin(async move { Ok(Box::new(resolve(name.as_str(), 0, reach).await?.into_iter()) as _) })
    }
}

async fn resolve(name: &str, port: u16, reach: Reach) -> Result<Vec<SocketAddr>, NetError> {
    // RFC 6761 gives these names to loopback, as browsers and curl do; not every system resolver knows.
    let addresses: Vec<SocketAddr> = if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") {
        vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
    } else {
        let found = tokio::net::lookup_host((name, port)).await;
        found.map_err(|cause| NetError::Dns { host: name.to_owned(), cause: cause.to_string() })?.collect()
    };
    if reach == Reach::Public && addresses.iter().any(|address| is_private(address.ip())) {
        return Err(NetError::PrivateAddress(name.to_owned()));
    }
    Ok(addresses)
}

fn is_private(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => is_private_v4(ip),
        IpAddr::V6(ip) => is_private_v6(ip),
    }
}

/// The resolvers of Clash, Surge and sing-box answer every name with a placeholder, which says nothing of the host.
fn is_private_behind_proxy(ip: IpAddr) -> bool {
    const PLACEHOLDERS_V4: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(198, 18, 0, 0), 15);
    const PLACEHOLDERS_V6: Ipv6Net = Ipv6Net::new_assert(Ipv6Addr::new(0xfc00, 0, 0, 0, 0, 0, 0, 0), 18);
    let is_placeholder = match ip {
        IpAddr::V4(ip) => PLACEHOLDERS_V4.contains(&ip),
        IpAddr::V6(ip) => PLACEHOLDERS_V6.contains(&ip),
    };
    is_private(ip) && !is_placeholder
}

/// The blocks that IANA's special-purpose registry does not call globally reachable, and multicast.
fn is_private_v4(ip: Ipv4Addr) -> bool {
    const fn block(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
        Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
    }
    const BLOCKS: [Ipv4Net; 14] = [
        block(0, 0, 0, 8),       // this network
        block(10, 0, 0, 8),      // private
        block(100, 64, 0, 10),   // shared
        block(127, 0, 0, 8),     // loopback
        block(169, 254, 0, 16),  // link-local
        block(172, 16, 0, 12),   // private
        block(192, 0, 0, 24),    // protocol assignments
        block(192, 0, 2, 24),    // documentation
        block(192, 88, 99, 24),  // 6to4 relays
        block(192, 168, 0, 16),  // private
        block(198, 18, 0, 15),   // benchmarking
        block(198, 51, 100, 24), // documentation
        block(203, 0, 113, 24),  // documentation
        block(224, 0, 0, 3),     // multicast, reserved, broadcast
    ];
    BLOCKS.iter().any(|block| block.contains(&ip))
}

fn is_private_v6(ip: Ipv6Addr) -> bool {
    const fn block(a: u16, b: u16, prefix: u8) -> Ipv6Net {
        Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
    }
    const GLOBAL_UNICAST: Ipv6Net = block(0x2000, 0, 3);
    // Protocol assignments (Teredo among them), and two blocks for documentation.
    const RESERVED: [Ipv6Net; 3] = [block(0x2001, 0, 23), block(0x2001, 0xdb8, 32), block(0x3fff, 0, 20)];
    match ip.segments() {
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_private_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        _ => !GLOBAL_UNICAST.contains(&ip) || RESERVED.iter().any(|block| block.contains(&ip)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn refused(host: &str) -> bool {
        Endpoint::of(&format!("http://{host}/").parse().unwrap()).unwrap().check_literal().is_err()
    }

    #[test]
    fn private_addresses_are_refused_in_every_spelling() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. %31%32%37.0.0.1 ①②⑦.0.0.1 0 \
            10.1.2.3 172.31.255.255 192.168.0.1 169.254.1.1 100.64.0.1 198.19.0.1 224.0.0.1 255.255.255.255 \
            example.com@10.0.0.1 [::] [::1] [::127.0.0.1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [64:ff9b:1::1] \
            [2002:7f00:1::] [2001::1] [2001:db8::1] [fc00::1] [fe80::1] [fec0::1] [ff02::1]";
        for host in hosts.split_whitespace() {
            assert!(refused(host), "{host}");
        }
    }

    #[test]
    fn their_public_neighbours_pass() {
        let hosts = "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 223.255.255.255 \
            [2606:4700::1] [2001:4860::1] [::ffff:11.0.0.1] [64:ff9b::b00:1]";
        for host in hosts.split_whitespace() {
            assert!(!refused(host), "{host}");
        }
    }

    #[test]
    fn behind_a_proxy_only_its_placeholders_are_excused() {
        let is_refused = |ip: &str| is_private_behind_proxy(ip.parse().unwrap());
        assert_eq!(["198.18.0.7", "198.19.255.255", "fc00::7", "11.0.0.1"].map(is_refused), [false; 4]);
        assert_eq!(["127.0.0.1", "10.0.0.1", "fd00::1"].map(is_refused), [true; 3]);
    }

    #[test]
    fn a_list_opens_only_the_ports_that_it_names() {
        let allowed: Allowed = "LocalHost:3000, [::1]:80,".parse().unwrap();
        let reach = |url: &str| allowed.reach(&Endpoint::of(&url.parse().unwrap()).unwrap(), None);
        assert_eq!([reach("http://localhost:3000/a"), reach("http://[::1]/")], [Reach::Anywhere; 2]);
        assert_eq!([reach("http://localhost:3001/"), reach("https://[::1]/")], [Reach::Public; 2]);
        assert!("localhost".parse::<Allowed>().unwrap_err().contains("`localhost` is not a host:port"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_spelling_changes_the_answer(bits: u32) {
            let ip = Ipv4Addr::from(bits);
            for spelling in [format!("{bits}"), format!("{bits:#x}"), format!("0{bits:o}"), format!("[::ffff:{ip}]")] {
                prop_assert_eq!(refused(&spelling), is_private_v4(ip));
            }
            let known = ip.is_private() || ip.is_loopback() || ip.is_link_local() || ip.is_multicast();
            prop_assert!(!known || is_private_v4(ip));
        }
    }
}
