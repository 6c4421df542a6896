import socket

from impasto_services.settings import LOOPBACK, free_ports


def test_a_free_port_is_given_out_once_and_can_be_listened_on():
    ports = [port for _ in range(100) for port in free_ports(5)]
    assert len(set(ports)) == 500
    socket.create_server((LOOPBACK, ports[0])).close()
