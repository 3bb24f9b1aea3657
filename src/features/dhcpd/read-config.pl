# The flags may name another file.
my @paths = (text_of("/etc/rc.conf.local") // "") =~
    /^\s*dhcpd_flags\s*=[^#\n]*?(?<![^\s="\047])-[dfnv]*c\s*["\047]?([^\s"\047#]+)/mg;
show("/etc/dhcpd.conf", "dhcpd");
show($paths[-1] =~ s,^(?!/),/,r, "dhcpd") if @paths;
