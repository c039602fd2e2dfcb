#!/bin/sh
# Process 1 of a lab. When its input closes it ends, and the kernel removes all that the lab started.
set -eu

mount -t tmpfs tmpfs /run
mkdir /run/lab /run/etc /run/work
mount -t overlay overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work /etc
# A kubeadm file can name any path.
mount -o remount,bind,ro /
mkdir -p /etc/kubernetes
rm -f /etc/hosts /etc/resolv.conf
printf '127.0.0.1 localhost\n::1 localhost\n' >/etc/hosts
echo 'nameserver 127.0.0.1' >/etc/resolv.conf

# This namespace is the machines' router, and has no link to any other network.
ip link set lo up
ip address add 203.0.113.1 dev lo
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad

echo ready
read -r _ || true
