"""Fills an empty NetBox. The fleet is made in bulk; each odd case is validated and saved as a form would."""

from core.models import ObjectType
from dcim.models import (
    Device, DeviceBay, DeviceRole, DeviceType, Interface, Location, Manufacturer, Rack, Region, Site, VirtualChassis,
)
from django.db import connection, transaction
from extras.models import ConfigContext, CustomField, SavedFilter, Tag, TaggedItem
from ipam.models import VRF, FHRPGroup, FHRPGroupAssignment, IPAddress
from netaddr import IPNetwork
from tenancy.models import Tenant
from users.models import ObjectPermission, Token, User
from virtualization.models import Cluster, ClusterType, VirtualMachine, VMInterface

type_of = ObjectType.objects.get_for_model


def main(racks_per_hall):
    """Returns each user's token."""
    with transaction.atomic():
        add_catalogue()
        racks = add_racks(racks_per_hall)
        add_servers(racks)
        fra_a, fra_b, ams = racks[1, 0, 1], racks[1, 0, 2], racks[2, 0, 1]
        add_odd_devices(fra_a, fra_b, ams)
        add_blades(fra_a, fra_b)
        add_shared_names(fra_a, fra_b, ams)
        add_shared_addresses(fra_a, fra_b, ams)
        add_virtual_machines(fra_a, fra_b)
        tokens = add_users()
    # Autovacuum has long since done this in a NetBox that is in use.
    connection.cursor().execute("ANALYZE")
    return tokens


def saved(row):
    row.full_clean()
    row.save()
    return row


def named(model, name, slug=None, **fields):
    return saved(model(name=name, slug=slug or name.lower().replace(" ", "-"), **fields))


def by_slug(model, slug):
    return model.objects.get(slug=slug)


def device(name, rack=None, site=None, kind="server", tag=None, **fields):
    role, device_type = by_slug(DeviceRole, "worker"), by_slug(DeviceType, kind)
    row = saved(Device(name=name, rack=rack, site=site or rack.site, device_type=device_type, role=role, **fields))
    if tag:
        row.tags.add(by_slug(Tag, tag))
    return row


def address(host, text, primary=False, **fields):
    name = f"eth{host.interfaces.count()}"
    if isinstance(host, Device):
        interface = Interface(device=host, name=name, type="1000base-t")
    else:
        interface = VMInterface(virtual_machine=host, name=name)
    row = saved(IPAddress(address=IPNetwork(text), assigned_object=saved(interface), **fields))
    if primary:
        assign(host, f"primary_ip{row.family}", row)
    return row


def assign(host, field, value):
    host.refresh_from_db()
    setattr(host, field, value)
    saved(host)


def add_catalogue():
    europe = named(Region, "Europe")
    named(Site, "FRA1", region=named(Region, "Germany", parent=europe))
    named(Site, "AMS1", region=europe)
    named(Site, "New York 1", "nyc1", region=named(Region, "Americas"))
    named(Site, "Zürich/Süd", "zrh")
    maker = named(Manufacturer, "Maker")
    for model, fields in {
        "server": {},
        "pdu": {"u_height": 0},
        "chassis": {"subdevice_role": "parent"},
        "blade": {"subdevice_role": "child", "u_height": 0},
    }.items():
        saved(DeviceType(manufacturer=maker, model=model, slug=model, **fields))
    named(DeviceRole, "Worker")
    named(Tenant, "Acme")
    named(Tenant, "Other")
    named(Tag, "hadoop")
    named(Tag, "few")
    CustomField.objects.create(name="feed", type="text").object_types.set([type_of(Device)])
    CustomField.objects.create(name="power_zone", type="text").object_types.set([type_of(Rack)])
    SavedFilter.objects.create(name="Few", slug="few", parameters={"tag": ["few"]}).object_types.set([type_of(Device)])
    # Rendering these is the slowest part of a device's full form.
    for n in range(5):
        ConfigContext.objects.create(name=f"context{n}", data={f"ntp{n}": [f"ntp{i}.example.com" for i in range(50)]})


def add_racks(racks_per_hall):
    """Three sites of two buildings, each with one hall. Rack names repeat, and both of FRA1's halls are "Hall 1"."""
    racks = {}
    for s, slug in enumerate(["fra1", "ams1", "nyc1"], 1):
        site = by_slug(Site, slug)
        for b, letter in enumerate("AB"):
            building = named(Location, f"Building {letter}", site=site)
            hall = named(Location, "Hall 1" if slug == "fra1" else f"Hall {b + 1}", site=site, parent=building)
            for r in range(1, racks_per_hall + 1):
                details = {"facility_id": f"F-{letter}{r}", "custom_field_data": {"power_zone": f"z{r % 2}"}}
                racks[s, b, r] = saved(Rack(name=f"R{r:02}", site=site, location=hall, u_height=60, **details))
    return racks


def add_servers(racks):
    """Forty to a rack. Each has a management and a data address, and some have IPv6 or an out-of-band one."""
    alike = {"device_type": by_slug(DeviceType, "server"), "role": by_slug(DeviceRole, "worker"), "face": "front"}
    spots = [(s, b * 128 + r, unit, rack) for (s, b, r), rack in racks.items() for unit in range(1, 41)]
    servers = Device.objects.bulk_create(
        Device(
            name=f"dn{n:04}", site=rack.site, location=rack.location, rack=rack, position=unit, **alike,
            status={7: "offline", 13: "planned", 29: "decommissioning"}.get(n % 50, "active"),
            custom_field_data={"feed": "AB"[net % 2]},
        )
        for n, (_, net, unit, rack) in enumerate(spots, 1)
    )
    hadoop, device_type = by_slug(Tag, "hadoop"), type_of(Device)
    TaggedItem.objects.bulk_create(
        TaggedItem(tag=hadoop, content_type=device_type, object_id=server.pk) for server in servers if server.position <= 30
    )
    interfaces = iter(Interface.objects.bulk_create(
        Interface(device=server, name=name, type="1000base-t", _site=server.site, _location=server.location, _rack=server.rack)
        for server in servers
        for name in ("eth0", "bond0", "ipmi")
    ))
    addresses = []

    def add(text, interface, dns_name=""):
        addresses.append(IPAddress(address=IPNetwork(text), assigned_object=interface, dns_name=dns_name))
        return addresses[-1]

    for server, (s, net, unit, _) in zip(servers, spots):
        management, data, ipmi = next(interfaces), next(interfaces), next(interfaces)
        server.primary_ip4 = add(f"10.{s + 100}.{net}.{unit}/24", management, f"{server.name}.mgmt.example.com")
        add(f"10.{s}.{net}.{unit}/24", data, f"{server.name}.example.com")
        if unit % 4 == 0:
            server.primary_ip6 = add(f"2001:db8:{s}:{net:x}::{unit:x}/64", data, f"{server.name}.example.com")
        if unit % 2 == 0:
            server.oob_ip = add(f"10.{s + 200}.{net}.{unit}/24", ipmi)
    IPAddress.objects.bulk_create(addresses, batch_size=2000)
    Device.objects.bulk_update(servers, ["primary_ip4", "primary_ip6", "oob_ip"], batch_size=500)


def add_odd_devices(a, b, elsewhere):
    device("PDU left", a, kind="pdu")
    device(None, a, kind="pdu")
    device("shelf:2", a, kind="pdu")
    address(device(None, a), "10.50.0.1/24", True, dns_name="unnamed.example.com")
    address(device("unracked1", site=a.site), "10.50.0.2/24", True)
    address(device("unracked2", site=a.site, location=a.location), "10.50.0.3/24", True)
    address(device("UPPER-Case.Example.COM", a), "10.50.0.4/24", True)
    address(device("tést-1", a), "10.50.0.5/24", True)
    address(device("zrh1", saved(Rack(name="A/7 (100%)", site=by_slug(Site, "zrh")))), "10.50.1.3/24", True)
    # Racks with no location may share a name. The older X2 is empty.
    x1, other_x1, _, x2 = (saved(Rack(name=name, site=elsewhere.site)) for name in ["X1", "X1", "X2", "X2"])
    device("in-older-x1", x1)
    device("in-newer-x1", other_x1, tag="few")
    device("in-newer-x2", x2)
    # A stack across two racks, whose second member has no name.
    stack = saved(VirtualChassis(name="stack1"))
    master = device("stack1-m1", a, virtual_chassis=stack, vc_position=1, tag="few")
    member = device(None, b, virtual_chassis=stack, vc_position=2)
    assign(stack, "master", master)
    address(master, "10.52.0.1/24", True)
    address(member, "10.52.0.2/24")
    # A primary address may be an outside NAT address, which is on no interface.
    natted = device("natted", a, tag="few")
    inside = address(natted, "10.56.0.1/24", dns_name="natted.int.example.com")
    outside = IPAddress(address=IPNetwork("192.0.2.1/32"), nat_inside=inside, dns_name="natted.example.com")
    assign(natted, "primary_ip4", saved(outside))


def add_blades(a, b):
    """Blades 1 to 4 have no rack of their own, 5 to 7 have the chassis's, and 8 still has its old one."""
    chassis = device("chassis1", a, kind="chassis")
    for n, rack in enumerate([None] * 4 + [a] * 3 + [b], 1):
        blade = device(f"blade{n}", rack, a.site, kind="blade", tag="few" if n in (1, 8) else None)
        address(blade, f"10.51.0.{n}/24", True)
        saved(DeviceBay(device=chassis, name=f"Bay {n}", installed_device=blade))


def add_shared_names(a, b, elsewhere):
    acme, other = by_slug(Tenant, "acme"), by_slug(Tenant, "other")
    twins = [
        device("twin", a), device("twin", elsewhere),
        device("tenant-twin", a, tenant=acme), device("tenant-twin", b, tenant=other),
        device("half-twin", a), device("half-twin", site=elsewhere.site),
        device("replaced", a, tenant=acme), device("replaced", b, status="planned"),
        device("successor", b, status="offline"), device("successor", a, tenant=acme),
        device("in-transit", site=elsewhere.site), device("in-transit", b, status="planned"),
        device("both-planned", a, status="planned"), device("both-planned", elsewhere, status="staged"),
    ]
    for n, twin in enumerate(twins, 1):
        address(twin, f"10.53.0.{n}/24", True)


def add_shared_addresses(a, b, elsewhere):
    old = VRF.objects.create(name="old", enforce_unique=False)
    address(device("heir", a), "10.53.1.2/24", True, vrf=old, dns_name="heir.example.com")
    address(device("retired", b, status="decommissioning"), "10.53.1.2/24", True, vrf=old)
    address(device("renumbered", b), "10.53.1.2/24", True, vrf=old, status="deprecated", dns_name="heir.example.com")
    address(device("vrf-red", a), "10.54.0.1/24", True, vrf=VRF.objects.create(name="red"))
    address(device("vrf-blue", elsewhere), "10.54.0.1/24", True, vrf=VRF.objects.create(name="blue"))
    group = saved(FHRPGroup(protocol="vrrp2", group_id=1))
    balancers = [device("lb1", a), device("lb2", b), device("lb3", a)]
    for n, balancer in enumerate(balancers, 1):
        own = address(balancer, f"10.55.0.{n}/24", True, dns_name=f"lb{n}.example.com")
        address(balancer, "10.55.0.100/32", role="anycast", dns_name="anycast.example.com")
        address(balancer, f"10.55.1.{n}/24", dns_name="round-robin.example.com")
        if balancer.rack == a:
            address(balancer, "10.55.0.101/24", role="vip")
        saved(FHRPGroupAssignment(interface=own.assigned_object, group=group, priority=100))
    address(balancers[0], "10.55.0.104/24", dns_name="*.apps.example.com")
    saved(IPAddress(address=IPNetwork("10.55.0.103/24"), assigned_object=group, role="vrrp", dns_name="gw.example.com"))
    saved(IPAddress(address=IPNetwork("10.55.9.9/24"), dns_name="unassigned.example.com"))


def add_virtual_machines(a, b):
    """Of 300, the last 100 are on no device."""
    cluster = saved(Cluster(name="wide", type=named(ClusterType, "KVM"), scope=a.site))
    hosts = [device("hv1", a, cluster=cluster, tag="few"), device("hv2", b, cluster=cluster)]
    machines = VirtualMachine.objects.bulk_create(
        VirtualMachine(name=f"vm{n:03}", site=a.site, cluster=cluster, device=hosts[n % 2] if n <= 200 else None)
        for n in range(1, 301)
    )
    interfaces = VMInterface.objects.bulk_create(VMInterface(virtual_machine=vm, name="eth0") for vm in machines)
    for n, (vm, interface) in enumerate(zip(machines, interfaces)):
        text = f"10.60.{n // 200}.{n % 200 + 1}/16"
        vm.primary_ip4 = IPAddress(address=IPNetwork(text), assigned_object=interface, dns_name=f"{vm.name}.example.com")
    IPAddress.objects.bulk_create(vm.primary_ip4 for vm in machines)
    VirtualMachine.objects.bulk_update(machines, ["primary_ip4"])
    on_blade = saved(VirtualMachine(name="vm-on-blade", site=a.site, device=Device.objects.get(name="blade1")))
    address(on_blade, "10.61.0.2/24", True)
    address(on_blade, "10.61.1.2/24", dns_name="vm-on-blade.example.com")
    # A server that is to be replaced by a virtual machine in another rack.
    device("virtualised", a)
    saved(VirtualMachine(name="virtualised", cluster=cluster, device=hosts[1], status="planned"))


def add_users():
    def token(name, *grants, version=2):
        user = User.objects.create_user(name, is_superuser=not grants)
        for models, constraints in grants:
            permission = ObjectPermission.objects.create(name=name, actions=["view"], constraints=constraints)
            permission.object_types.set(map(type_of, models))
            permission.users.add(user)
        row = Token(user=user, version=version, write_enabled=user.is_superuser)
        row.save()
        return row.token if version == 1 else f"nbt_{row.key}.{row.token}"

    hosts = [Device, VirtualMachine, IPAddress]
    return {
        "admin": token("admin"),
        "reader": token("reader", ([*hosts, Rack], None)),
        "v1": token("v1", ([*hosts, Rack], None), version=1),
        "noRacks": token("no-racks", (hosts, None)),
        "amsRacks": token("ams-racks", (hosts, None), ([Rack], {"site__slug": "ams1"})),
        "devicesOnly": token("devices-only", ([Device], None)),
    }
