# The rpm, for packaging/make-packages, which sets the variables.

# The program is stripped already, and may be for another processor.
%global __os_install_post %{nil}
%global _build_id_links none
# What the rpm of RHEL 7 can unpack.
%global _binary_payload w6.gzdio

Name: inquest
Version: %{getenv:version}
Release: 1
Summary: %{getenv:summary}
License: None stated; for the libraries within, see bundled-licences.txt

%description
%{getenv:description}

%install
mkdir -p %{buildroot}
cp -r "%{getenv:tree}" %{buildroot}/usr
gzip -9n %{buildroot}/usr/share/man/man1/*

# Gives core_pattern back, if it was taken, before the program that it names is gone.
%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl stop inquest-handle-core.service >/dev/null 2>&1 || true
fi

%files
/usr/bin/inquest
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/zsh/site-functions/*
/usr/share/inquest
/usr/share/man/man1/*
%dir /usr/share/doc/inquest
%doc /usr/share/doc/inquest/README.md
%doc /usr/share/doc/inquest/docs
%license /usr/share/doc/inquest/bundled-licences.txt
