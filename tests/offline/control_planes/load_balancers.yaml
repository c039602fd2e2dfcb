# For each provider: a setup, and all its rules. A question mark makes a rule a warning.
AWS:
  "": ""
  ON_443: load-balancer-port?
  "ON_443, infrastructure: {controlPlaneLoadBalancer: {loadBalancerType: disabled}}": ""
  "plane: k3s, API_443": ""
  "plane: k3s, API_443, infrastructure: {controlPlaneLoadBalancer: {loadBalancerType: nlb}}": load-balancer-port?
  "plane: k3s, planeSpec: {kthreesConfigSpec: {serverConfig: {httpsListenPort: '443'}}}": load-balancer-port?
  "plane: rke2": load-balancer-port?
  "plane: rke2, planeSpec: {registrationMethod: internal-first}": ""
  "plane: rke2, infrastructure: {controlPlaneLoadBalancer: {additionalListeners: [{port: 9345}]}}": load-balancer-port?
  "plane: rke2, infrastructure: {controlPlaneLoadBalancer: {loadBalancerType: nlb, additionalListeners: [{port: 9345}]}}": ""
  "plane: k0s": load-balancer-port?
  "plane: k0s, planeSpec: {k0sConfigSpec: {k0s: {spec: {network: {nodeLocalLoadBalancing: {enabled: true}}}}}}": ""
  "plane: kamaji": ""
Azure:
  ON_443: port-mismatch?
  "ON_443, API_443": ""
  "plane: rke2": load-balancer-port?
  "plane: rke2, infrastructure: {networkSpec: {additionalAPIServerLBPorts: [{name: rke2, port: 9345}]}}": ""
  "plane: talos, API_443": load-balancer-port?
  "infrastructure: {networkSpec: {apiServerLB: {type: Internal}}}": ""
  "infrastructure: {networkSpec: {apiServerLB: {type: Internal}, subnets: [{role: control-plane, cidrBlocks: [10.70.0.0/24]}]}}": load-balancer-address
  "infrastructure: {networkSpec: {apiServerLB: {type: Internal}, subnets: [{role: cluster, cidrBlocks: [10.70.0.0/24]}]}}": load-balancer-address
  "infrastructure: {networkSpec: {apiServerLB: {type: Internal, frontendIPs: [{privateIP: 10.70.0.9}]}, subnets: [{role: cluster, cidrBlocks: [10.70.0.0/24]}]}}": ""
  "infrastructure: {networkSpec: {apiServerLB: {type: Internal, frontendIPs: [{privateIP: 10.70.0.9}]}}}": load-balancer-address
  "infrastructure: {networkSpec: {subnets: [{role: control-plane, cidrBlocks: [10.70.0.0/24]}]}}": ""
GCP:
  "": ""
  ON_443: load-balancer-port?
  "ON_443, infrastructure: {network: {loadBalancerBackendPort: 443}}": ""
  "infrastructure: {loadBalancer: {loadBalancerType: Internal}}": load-balancer-port?
Hetzner:
  ON_443: load-balancer-port?
  "ON_443, infrastructure: {controlPlaneLoadBalancer: {port: 443}}": ""
  "plane: rke2, infrastructure: {controlPlaneLoadBalancer: {extraServices: [{listenPort: 9345, destinationPort: 9345}]}}": ""
  "plane: rke2, infrastructure: {controlPlaneLoadBalancer: {extraServices: [{listenPort: 9345, destinationPort: 6443}]}}": load-balancer-port?
OpenStack:
  "plane: rke2": ""
  "plane: rke2, infrastructure: {apiServerLoadBalancer: {enabled: true}}": load-balancer-port?
  "plane: rke2, infrastructure: {apiServer: {managedLoadBalancer: {additionalPorts: [9345]}}}": ""
  "infrastructure: {apiServer: {port: 443, managedLoadBalancer: {enabled: true}}}": load-balancer-port?
OCI:
  ON_443: load-balancer-port?
  "ON_443, API_443": ""
IBMVPC:
  "plane: rke2, infrastructure: {controlPlaneLoadBalancer: {name: api}}": load-balancer-port?
  "plane: rke2, infrastructure: {controlPlaneLoadBalancer: {additionalListeners: [{port: 9345}]}}": ""
