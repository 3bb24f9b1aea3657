#!/bin/sh
# images.sh FOLDER: unpacks Debian's boot loaders and kernel there, and makes an initramfs around ./init.
# The packages are not installed, as that would change how this machine boots.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
if [ ! -d debian ]; then
	kernel=$(apt-cache depends linux-image-amd64 | awk '/Depends/ { print $2; exit }')
	apt-get -qq download shim-signed grub-efi-amd64-signed pxelinux syslinux-common busybox-static "$kernel"
	for package in *.deb; do dpkg-deb -x "$package" unpacking; done
	mv unpacking debian
fi

rm -rf root
mkdir -p images root/bin root/modules root/proc
cp debian/usr/lib/shim/shimx64.efi.signed images/shim
cp debian/usr/lib/grub/x86_64-efi-signed/grubnetx64.efi.signed images/grub
cp debian/usr/lib/PXELINUX/lpxelinux.0 images/lpxelinux
cp debian/usr/lib/syslinux/modules/bios/ldlinux.c32 images/ldlinux
cp debian/boot/vmlinuz-* images/kernel

find debian -path '*/bin/busybox' -exec cp {} root/bin \;
find debian \( -name 'virtio*.ko*' -o -name '*failover.ko*' \) -exec cp {} root/modules \;
install -m 755 "$here/init" root/init
(cd root && find . | bin/busybox cpio -o -H newc) | gzip >images/initramfs
