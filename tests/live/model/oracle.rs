//! Who holds which addresses, from what the test saw happen. It reads neither records nor claims.

use std::collections::BTreeMap;

use ipnet::IpNet;

use crate::site::Site;

const KUBEADM_SERVICES: &str = "10.96.0.0/12";

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub is_running: bool,
    /// What classnet took from a pool for it.
    pub dealt: Vec<IpNet>,
    /// What classnet let it be built with. It runs with these, whatever its spec says later.
    pub built_with: Vec<IpNet>,
}

#[derive(Default)]
pub struct Oracle {
    pub clusters: BTreeMap<String, Cluster>,
    /// The blocks of Clusters that run on elsewhere.
    pub moved: BTreeMap<String, Vec<IpNet>>,
}

pub fn in_spec(site: &Site, name: &str) -> Vec<IpNet> {
    let ranges = [site.ranges(name, "pods"), site.ranges(name, "services")].concat();
    ranges.iter().map(|range| range.parse().unwrap()).collect()
}

impl Oracle {
    pub fn names(&self, is_wanted: impl Fn(&Cluster) -> bool) -> Vec<String> {
        let mut names = Vec::new();
        for (name, cluster) in &self.clusters {
            if is_wanted(cluster) {
                names.push(name.clone());
            }
        }
        names
    }

    pub fn cluster(&mut self, name: &str) -> &mut Cluster {
        self.clusters.get_mut(name).unwrap()
    }

    fn held_by(&self, site: &Site, name: &str) -> Vec<IpNet> {
        let cluster = &self.clusters[name];
        let mut held = in_spec(site, name);
        held.extend(&cluster.built_with);
        if cluster.is_running && site.ranges(name, "services").is_empty() {
            held.push(KUBEADM_SERVICES.parse().unwrap());
        }
        held
    }

    /// Fails if a moved Cluster, or one of `others`, holds an address of the block that `name` got.
    pub fn assert_free(&self, site: &Site, name: &str, block: IpNet, others: &[String]) {
        let mut holders = self.moved.clone();
        for other in others.iter().filter(|other| *other != name) {
            holders.insert(other.clone(), self.held_by(site, other));
        }
        for (holder, ranges) in holders {
            for range in ranges {
                let overlaps = range.contains(&block) || block.contains(&range);
                assert!(!overlaps, "{name} got {block} while {holder} holds {range}");
            }
        }
    }
}
