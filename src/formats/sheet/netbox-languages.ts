/** The columns of NetBox's export of devices that bear on racks. */
export const ENGLISH = "Name,Site,Location,Rack,Region,IP Address,IPv4 Address,IPv6 Address";

/** The same columns as NetBox 4.7 heads them in each of its other languages. */
export const TRANSLATIONS = {
  cs: "Jméno,Lokalita,Lokace,Stojan,Region,IP adresa,IPv4 Adresa,Adresa IPv6",
  da: "Navn,Område,Beliggenhed,Rack,Regionen,IP adresse,IPv4-adresse,IPv6-adresse",
  de: "Name,Standort,Lokation,Rack,Region,IP-Adresse,IPv4-Adresse,IPv6-Adresse",
  es: "Nombre,Sitio,Ubicación,Rack,Región,Dirección IP,Dirección IPv4,Dirección IPv6",
  fr: "Nom,Site,Emplacement,Baie,Région,Adresse IP,Adresse IPv4,Adresse IPv6",
  it: "Nome,Sito,Locazione,cremagliera,Regione,Indirizzo IP,Indirizzo IPv4,Indirizzo IPv6",
  ja: "名前,サイト,ロケーション,ラック,リージョン,IP アドレス,IPv4 アドレス,IPv6 アドレス",
  ko: "이름,사이트,구역,랙,지역,IP 주소,IPv4 주소,IPv6 주소",
  lv: "Nosaukums,Vieta,Telpa,Statne,Reģions,IP adrese,IPv4 Adrese,IPv6 adrese",
  nl: "Naam,Site,Locatie,Rek,Regio,IP-adres,IPv4-adres,IPv6-adres",
  pl: "Nazwa,Placówka,Lokalizacja,Szafa,Region,Adres IP,Adres IPv4,Adres IPv6",
  pt: "Nome,Site,Local,Rack,Região,Endereço IP,Endereço IPv4,Endereço IPv6",
  ru: "Имя,Площадка,Локация,Стойка,Регион,IP-адрес,Адрес IPv4,Адрес IPv6",
  tr: "İsim,Site,Konum,Kabin,Bölge,IP Adresi,IPv4 Adresi,IPv6 Adresi",
  uk: "Назва,Тех. майданчик,Розташування,Стійка,Регіон,IP-адреса,Адреса IPv4,Адреса IPv6",
  zh: "名称,站点,位置,机柜,地区,IP地址,IPv4 地址,IPv6 地址",
};
