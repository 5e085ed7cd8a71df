"""What NetBox's own models say, with no use of its REST API."""

from dcim.models import Device, DeviceBay, Rack
from ipam.models import IPAddress
from virtualization.models import VirtualMachine


def main():
    """Every rack, and for each name and address every claim on it: by which device, in which rack, how live."""
    devices = {row.pk: row for row in Device.objects.select_related("site").prefetch_related("tags")}
    machines = {row.pk: row for row in VirtualMachine.objects.all()}
    addresses = {row.pk: row for row in IPAddress.objects.prefetch_related("assigned_object")}
    chassis_of = dict(DeviceBay.objects.exclude(installed_device=None).values_list("installed_device", "device"))
    claims = {}

    def claim(key, host, address=None):
        device = host if isinstance(host, Device) else devices.get(host.device_id) if host else None
        if not key:
            return
        claims.setdefault(key.lower(), [])
        if device:
            claims[key.lower()].append({
                "rack": devices[chassis_of.get(device.pk, device.pk)].rack_id,
                "isLive": host.status == "active" and (address is None or address.status == "active"),
                "status": device.status,
                "site": device.site.slug,
                "tags": [tag.slug for tag in device.tags.all()],
                "feed": device.custom_field_data.get("feed"),
            })

    def claim_address(address, host):
        claim(str(address.address.ip), host, address)
        claim(address.dns_name, host, address)

    for host in [*devices.values(), *machines.values()]:
        claim(host.name, host)
        for address_id in filter(None, [host.primary_ip4_id, host.primary_ip6_id]):
            claim_address(addresses[address_id], host)
    for address in addresses.values():
        interface = address.assigned_object
        device = devices.get(getattr(interface, "device_id", None))
        claim_address(address, device or machines.get(getattr(interface, "virtual_machine_id", None)))

    racks = Rack.objects.select_related("site__region", "location__parent").order_by("pk")
    return {"devices": len(devices), "claims": claims, "racks": [describe(rack) for rack in racks]}


def describe(rack):
    def name(row):
        return row.name if row else ""

    return {
        "id": rack.pk,
        "name": rack.name,
        "facilityId": rack.facility_id,
        "powerZone": rack.custom_field_data.get("power_zone"),
        "location": name(rack.location),
        "building": name(rack.location and rack.location.parent),
        "site": rack.site.name,
        "region": name(rack.site.region),
    }
