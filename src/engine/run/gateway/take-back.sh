# shellcheck shell=ksh
# take_back ORIGINAL FILE blocks [LINE...]
# take_back ORIGINAL FILE daemons NAME...
#
# Makes our part of FILE what it is in ORIGINAL, and leaves the owner's part as
# it is now. With "blocks", our part is the marked blocks, the prefix of each
# adopted line, and any LINE that the run left in the place of a block. A LINE
# may also be +SHA256 or -SHA256, for a single line that the run added or took
# out. With "daemons", our part is those daemons' settings in rc.conf.local.
#
# Exits 0 if it changed FILE, 10 if it had no need to, and 11 if rc.conf.local
# holds no edit of the owner's. After any other status FILE is as it was.
take_back() {
	# shellcheck disable=SC2016
	perl -e '
	use strict;
	my ($original, $file, $kind, @words) = @ARGV;
	my $ADOPTED = "#ocpgw-adopted# ";
	my $ADDED_NEWLINE = qr/^# \(the line above this block had no newline\)\n/m;

	sub contents {
		open(my $in, "<", $_[0]) or return "";
		local $/;
		return scalar <$in>;
	}

	# The lines of the owner, and the blocks, each with the number of lines above it.
	sub parse {
		my (@lines, @prefixes, @blocks, $open);
		for my $line (split /^/, $_[0]) {
			$line .= "\n" if $line !~ /\n\z/;
			if ($line =~ /^\s*# BEGIN (ocpgw(?: \S+)?)\s*$/) {
				die "$file: a marker is missing\n" if $open;
				push @blocks, $open = { name => $1, at => scalar @lines, text => $line };
			} elsif ($open) {
				$open->{text} .= $line;
				undef $open if $line =~ /^\s*# END \Q$open->{name}\E\s*$/;
			} else {
				die "$file: a marker is missing\n" if $line =~ /^\s*# END ocpgw( \S+)?\s*$/;
				push @prefixes, $line =~ s/^\Q$ADOPTED\E// ? $ADOPTED : "";
				push @lines, $line;
			}
		}
		die "$file: a marker is missing\n" if $open;
		return { lines => \@lines, prefixes => \@prefixes, blocks => \@blocks };
	}

	# For each old line, where it is among the new ones. Lines that occur once in
	# each are paired first, and then the equal neighbours of every pair.
	sub pair {
		my ($old, $new) = @_;
		my (%in_old, %in_new, @partner, @taken);
		$in_old{$_}++ for @$old;
		$in_new{$new->[$_]} = exists $in_new{$new->[$_]} ? -1 : $_ for 0 .. $#$new;
		my $try = sub {
			my ($i, $j) = @_;
			return if defined $partner[$i] || $j < 0 || $j > $#$new || $taken[$j];
			($partner[$i], $taken[$j]) = ($j, 1) if $old->[$i] eq $new->[$j];
		};
		$in_old{$old->[$_]} == 1 and $try->($_, $in_new{$old->[$_]} // -1) for 0 .. $#$old;
		$try->($_, $_ == 0 ? 0 : ($partner[$_ - 1] // -2) + 1) for 0 .. $#$old;
		$try->($_, $_ == $#$old ? $#$new : ($partner[$_ + 1] // 0) - 1) for reverse 0 .. $#$old;
		return (\@partner, \@taken);
	}

	sub is_line {
		my ($line, $word) = @_;
		my ($digest) = $word =~ /^[+-]([0-9a-f]{64})$/ or return $line eq "$word\n";
		require Digest::SHA;
		return Digest::SHA::sha256_hex($line) eq $digest;
	}

	sub with_old_blocks {
		my ($old, $new) = map { parse($_) } @_;
		my ($partner, $taken) = pair($old->{lines}, $new->{lines});
		my ($lines, $prefixes) = @$new{qw(lines prefixes)};

		my %adopted = map { $old->{lines}[$_] => 1 } grep { $old->{prefixes}[$_] } 0 .. $#{$old->{lines}};
		$adopted{$lines->[$_]} or $prefixes->[$_] = "" for 0 .. $#$lines;
		defined $partner->[$_] and $prefixes->[$partner->[$_]] = $old->{prefixes}[$_] for 0 .. $#$partner;
		my @returning = @{$old->{blocks}};
		for my $word (@words) {
			if ($word =~ /^-[0-9a-f]{64}$/) {
				my ($at) = grep { !defined $partner->[$_] && is_line($old->{lines}[$_], $word) } 0 .. $#{$old->{lines}};
				next if !defined $at;
				# It goes back as a block does, but below any block that stood right above it.
				push @returning, { name => "", at => $at, text => $old->{lines}[$at] };
				$old->{lines}[$at] = "";
			} else {
				my ($at) = grep { !$taken->[$_] && is_line($lines->[$_], $word) } 0 .. $#$lines;
				$lines->[$at] = "" if defined $at;
			}
		}

		# A block goes between the neighbours that it had, and stays put if it is there.
		my @above;
		for my $block (sort { $a->{at} <=> $b->{at} } @returning) {
			my ($before) = grep { defined } reverse @$partner[0 .. $block->{at} - 1];
			my ($after) = grep { defined } @$partner[$block->{at} .. $#{$old->{lines}}];
			my ($first, $last) = (($before // -1) + 1, $after // scalar @$lines);
			my ($now) = map { $_->{at} } grep { $_->{name} eq $block->{name} } @{$new->{blocks}};
			$above[defined $now && $now >= $first && $now <= $last ? $now : $first] .= $block->{text};
		}
		my $text = join "", map { $above[$_] . $prefixes->[$_] . $lines->[$_] } 0 .. @$lines;

		# A last line without a newline stays so: netstart ignores such a line.
		my $ends_open = $_[1] =~ /[^\n]\z/ ||
		    grep { $_->{at} == @$lines && $_->{text} =~ $ADDED_NEWLINE } @{$new->{blocks}};
		chop $text if $ends_open && !$above[@$lines];
		return $text;
	}

	sub with_old_daemons {
		my ($old, $new) = map { [map { "$_\n" } split /\n/] } @_;
		my $names = join "|", map { quotemeta } @words;
		my $ours = qr/^($names)_(execdir|flags|logger|rtable|timeout|user)=/;
		my @lines = ((grep { !/$ours/ } @$new), grep { /$ours/ } @$old);

		# The daemons of all packages share one line.
		my ($was, $is) = map { [map { /^pkg_scripts="?([^"\n]*)/ ? split(" ", $1) : () } @$_] } $old, $new;
		my %stays = map { $_ => 1 } (grep { /^($names)$/ } @$was), grep { !/^($names)$/ } @$is;
		my @scripts = grep { delete $stays{$_} } @$was, @$is;
		if (join(" ", sort @scripts) ne join(" ", sort @$is)) {
			@lines = grep { !/^pkg_scripts=/ } @lines;
			push @lines, "pkg_scripts=@scripts\n" if @scripts;
		}

		# rcctl sorts the file, so another order is no edit.
		my $set = sub { my %seen; join "", grep { !$seen{$_}++ } sort @_ };
		exit 11 if $set->(@lines) eq $set->(@$old);
		exit 10 if $set->(@lines) eq $set->(@$new);
		return join "", @lines;
	}

	sub replace {
		my ($text) = @_;
		my ($mode, $owner, $group) = (stat $file)[2, 4, 5];
		(my $temporary = $file) =~ s|[^/]*\z|.ocpgw-new|;
		my $out;
		umask 077;
		return 1 if open($out, ">", $temporary) && syswrite($out, $text) == length $text && close($out) &&
		    chown($owner, $group, $temporary) && chmod($mode & 07777, $temporary) &&
		    system("sync") == 0 && rename($temporary, $file);
		unlink $temporary;
		return 0;
	}

	# On a full disk the file can still use its own space. It grows first, as only that can fail.
	sub overwrite {
		my ($text, $size) = @_;
		open(my $out, "+<", $file) or return 0;
		my $more = length($text) - $size;
		if ($more > 0 && !(sysseek($out, $size, 0) && syswrite($out, "\n" x $more) == $more)) {
			truncate($out, $size);
			return 0;
		}
		return sysseek($out, 0, 0) && syswrite($out, $text) == length $text && truncate($out, length $text);
	}

	$SIG{__DIE__} = sub { print STDERR @_; exit 1 };
	-r $file or die "$file: $!\n";
	my @texts = map { contents($_) } $original, $file;
	my $text = $kind eq "daemons" ? with_old_daemons(@texts) : with_old_blocks(@texts);
	exit 10 if $text eq $texts[1];
	replace($text) || overwrite($text, length $texts[1]) or die "$file: $!\n";
	' -- "$@"
}
